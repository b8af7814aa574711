//! `doorstep render`: a Kubespray inventory to the DNS objects.

use std::io::{self, ErrorKind, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, ValueEnum};
use doorstep_corefile::{Diagnostic, Span, System, parse};
use doorstep_kubespray::{Corefile, Part, Program, Rendered, Request, Role, render, to_yaml};

use crate::output::{complain, wants_colour};

#[derive(Args)]
pub struct Flags {
    #[command(flatten)]
    inventory: InventoryFlags,
    /// Print only the objects of the caches, or only those of CoreDNS
    #[arg(long, value_name = "PART")]
    only: Option<PartName>,
    /// Print one Corefile in place of the objects
    #[arg(long, value_name = "WHOSE", conflicts_with = "only")]
    corefile: Option<RoleName>,
}

/// What a command needs to read an inventory.
#[derive(Args)]
pub struct InventoryFlags {
    /// A hosts file, or a folder of them; may be repeated
    #[arg(short, long, value_name = "PATH", required = true)]
    inventory: Vec<PathBuf>,
    /// KEY=VALUE, JSON or @FILE, as in Ansible; may be repeated
    #[arg(short, long, value_name = "VARIABLES")]
    extra_vars: Vec<String>,
    /// Take defaults and image versions from this checkout of Kubespray
    #[arg(long, value_name = "DIR")]
    kubespray: Option<PathBuf>,
    /// Open Ansible Vault with the password in this file; may be repeated
    #[arg(long, value_name = "FILE", env = "ANSIBLE_VAULT_PASSWORD_FILE")]
    vault_password_file: Vec<PathBuf>,
}

impl InventoryFlags {
    pub fn request(&self) -> Request {
        Request {
            inventories: self.inventory.clone(),
            extra_vars: self.extra_vars.clone(),
            vault_password_files: self.vault_password_file.clone(),
            kubespray: self.kubespray.clone(),
        }
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum PartName {
    Cache,
    Coredns,
}

#[derive(Clone, Copy, ValueEnum)]
enum RoleName {
    Cache,
    CacheSecond,
    Coredns,
}

pub fn run(flags: &Flags) -> ExitCode {
    let outcome = render(&flags.inventory.request(), &stock_faults);
    let colour = wants_colour(&io::stderr());
    outcome.diagnostics.iter().for_each(|diagnostic| complain(&(diagnostic.render(colour) + "\n")));
    let Some(rendered) = outcome.rendered.filter(|_| !outcome.diagnostics.iter().any(Diagnostic::is_error)) else {
        return ExitCode::FAILURE;
    };
    match selected(flags, &rendered).and_then(|text| print(&text)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(message) => {
            complain(&format!("error: {message}"));
            ExitCode::FAILURE
        }
    }
}

fn selected(flags: &Flags, rendered: &Rendered) -> Result<String, String> {
    let (role, needs) = match flags.corefile {
        Some(RoleName::Cache) => (Role::Cache, "enable_nodelocaldns"),
        Some(RoleName::CacheSecond) => (Role::SecondCache, "enable_nodelocaldns and enable_nodelocaldns_secondary"),
        Some(RoleName::Coredns) => (Role::CoreDns, "dns_mode and deploy_coredns"),
        None => {
            let only = flags.only.map(|part| match part {
                PartName::Cache => Part::Cache,
                PartName::Coredns => Part::CoreDns,
            });
            return Ok(to_yaml(rendered.objects.iter().filter(|object| only.is_none_or(|part| part == object.part))));
        }
    };
    let text = rendered.corefile(role).map(|corefile| corefile.source.text().to_owned());
    text.ok_or_else(|| format!("this inventory has no such Corefile; see {needs}"))
}

/// Manifests that were cut short must not pass for whole.
fn print(text: &str) -> Result<(), String> {
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(format!("cannot write the result: {error}")),
        _ => Ok(()),
    }
}

/// The directives of a standby Corefile that its stock image lacks.
fn stock_faults(corefile: &Corefile) -> Vec<Span> {
    const NODE_CACHE: &str = "bind bufsize cache debug dns64 errors forward health hosts loadbalance log loop pprof \
        prometheus reload rewrite template timeouts trace whoami";
    let lacks = |name: &str| match corefile.program {
        Program::NodeCache => !NODE_CACHE.split(' ').any(|known| known == name),
        _ => name == "no_aaaa",
    };
    let directives = parse(&corefile.source, &System).blocks.into_iter().flat_map(|block| block.directives);
    directives.filter(|directive| lacks(&directive.name.text)).map(|directive| directive.name.span).collect()
}
