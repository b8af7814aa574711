//! Judges and explains Corefiles offline, for Doorstep and for the stock images.
//!
//! `manifests` and `inventory` find the Corefiles and the image that runs each. `judge` gives them to the server's own
//! loader, `images` adds where a stock image differs, and `places` moves each finding to where the user wrote it.

mod explain;
mod files;
mod images;
mod inventory;
mod judge;
mod lint;
mod manifests;
mod places;
mod report;
mod target;

use std::sync::Arc;

use doorstep_corefile::Source;
pub use doorstep_kubespray::Program;
use doorstep_server::Registry;
pub use explain::Inquiry;
pub use report::Report;
pub use target::{Target, Version};

#[derive(Clone)]
pub struct Checker {
    pub registry: Arc<Registry>,
    /// Replaces what the input implies.
    pub target: Option<Target>,
    /// Plugins that the user vouches for, as in a custom image.
    pub declared: Vec<String>,
    /// For zones that name no port.
    pub default_port: u16,
    /// A plain Corefile will run on this machine, so its `/etc/resolv.conf` and `/etc/hosts` count.
    pub runs_here: bool,
}

impl Checker {
    pub fn new(registry: Arc<Registry>) -> Checker {
        Checker { registry, target: None, declared: Vec::new(), default_port: 53, runs_here: false }
    }

    /// Checks a Corefile, or all Corefiles in YAML or JSON manifests.
    pub fn text(&self, source: &Arc<Source>) -> Report {
        if manifests::is_manifest(source.text()) {
            return manifests::check(self, source);
        }
        let mut report = Report::default();
        report.add(self.judge(judge::Subject {
            title: source.name().to_owned(),
            source: source.clone(),
            target: self.target.unwrap_or(Target::newest(Program::Doorstep)),
            environment: Arc::new(files::Workstation { runs_here: self.runs_here }),
            places: places::Places::Own,
        }));
        report
    }

    /// The target for a Corefile that implies `own`, in an input whose Corefiles imply `all`.
    /// The user's choice is for the Corefiles of its program, or for all if none has that.
    fn target_among(&self, own: Target, all: &[Program]) -> Target {
        self.target.filter(|chosen| chosen.program == own.program || !all.contains(&chosen.program)).unwrap_or(own)
    }
}
