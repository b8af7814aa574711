//! `doorstep render`: a Kubespray inventory to the DNS objects.

use std::io::{self, ErrorKind, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use clap::{Args, ValueEnum};
use doorstep_kubespray::{Part, Rendered, Request, Role, to_yaml};
use doorstep_server::Registry;

use crate::check::{PluginFlags, show_findings};
use crate::output::complain;

#[derive(Args)]
#[command(mut_arg("inventory", |arg| arg.required(true)))]
pub struct Flags {
    #[command(flatten)]
    inventory: InventoryFlags,
    #[command(flatten)]
    plugins: PluginFlags,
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
    #[arg(short, long, value_name = "PATH")]
    inventory: Vec<PathBuf>,
    /// KEY=VALUE, JSON or @FILE, as in Ansible; may be repeated
    #[arg(short, long, value_name = "VARIABLES", requires = "inventory")]
    extra_vars: Vec<String>,
    /// Take defaults and image versions from this checkout of Kubespray
    #[arg(long, value_name = "DIR", requires = "inventory")]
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

pub fn run(flags: &Flags, registry: Arc<Registry>) -> ExitCode {
    let report = flags.plugins.checker(registry).inventory(&flags.inventory.request());
    show_findings(&report);
    let Some(rendered) = report.rendered.as_ref().filter(|_| report.errors() == 0) else { return ExitCode::FAILURE };
    match selected(flags, rendered).and_then(|text| print(&text)) {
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
