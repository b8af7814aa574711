//! A Kubespray inventory to the Kubernetes objects for DNS.
//!
//! `inventory` finds each variable's value as written, `jinja` evaluates it, and `settings` gives it a type. From
//! those, `corefile` writes the Corefiles and `objects` builds the objects. This crate judges the inventory; judging
//! the Corefiles is left to the caller, who can trace each of their words back with [`Corefile::origin`].

mod corefile;
mod data;
mod inventory;
mod jinja;
mod limits;
mod lint;
mod objects;
mod place;
mod settings;

use std::path::PathBuf;

use doorstep_corefile::{Diagnostic, Span};

pub use corefile::{Corefile, Program, Role};
pub use data::yaml::parse_all as yaml_documents;
pub use data::{Kind, Node};
pub use objects::{Object, Part, to_yaml};
pub use place::locate;
pub use settings::{Image, Network, Origin};

/// Room for the Jinja engine's recursion at the deepest that the limits allow. Only what is used is ever resident.
const EVALUATION_STACK: usize = 256 << 20;

/// The inputs, as Ansible's options of the same names give them.
#[derive(Clone, Debug, Default)]
pub struct Request {
    pub inventories: Vec<PathBuf>,
    pub extra_vars: Vec<String>,
    pub vault_password_files: Vec<PathBuf>,
    /// A checkout to take defaults from.
    pub kubespray: Option<PathBuf>,
}

pub struct Outcome {
    /// Also there after an error that leaves the rest worth checking, such as a hook that had to be left out.
    pub rendered: Option<Rendered>,
    pub diagnostics: Vec<Diagnostic>,
}

pub struct Rendered {
    pub objects: Vec<Object>,
    /// Every Corefile that the objects hold.
    pub corefiles: Vec<Corefile>,
    pub network: Network,
}

impl Rendered {
    /// The Corefile that the pods in this role run.
    pub fn corefile(&self, role: Role) -> Option<&Corefile> {
        self.corefiles.iter().find(|corefile| corefile.role == role && !corefile.standby)
    }
}

/// Gives the places in a [`Corefile::standby`] at which its stock image would refuse it.
pub type StockFaults<'a> = &'a dyn Fn(&Corefile) -> Vec<Span>;

pub fn render(request: &Request, stock_faults: StockFaults) -> Outcome {
    let (settings, mut diagnostics) = std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(EVALUATION_STACK);
        let reading = thread.spawn_scoped(scope, || settings::read(request)).expect("a thread can be started");
        reading.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    });
    let rendered = settings.map(|settings| {
        diagnostics.extend(lint::settings(&settings));
        let corefiles = corefile::all(&settings, stock_faults);
        diagnostics.extend(lint::sizes(&corefiles));
        Rendered { objects: objects::all(&settings, &corefiles), corefiles, network: settings.network() }
    });
    // Both caches, and both sets of CoreDNS, read the same variables.
    let mut seen = std::collections::HashSet::new();
    diagnostics.retain(|diagnostic| seen.insert(diagnostic.to_string()));
    Outcome { rendered, diagnostics }
}
