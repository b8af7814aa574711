//! An Ansible inventory: which value each variable has for a host, before Jinja.

mod extra;
pub mod files;
mod groups;
mod ini;
mod pattern;
mod roles;
mod sources;
mod unused;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use doorstep_corefile::Diagnostic;

use crate::Request;
use crate::data::vault::Vault;
use crate::data::{Entry, Map};
use groups::{ALL, Groups};
use roles::Roles;

/// Maps of variables, from the weakest to the strongest.
type Layers = Vec<Arc<Map>>;
type Lazy = OnceLock<Result<Layers, Diagnostic>>;

/// Where a variable is looked up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scope {
    /// In Kubespray's DNS role, on the first control plane host.
    Role,
    /// The same, in the task for CoreDNS's second set.
    Secondary,
    /// In `hostvars`, where no role counts.
    Host(usize),
}

pub struct Inventory {
    pub groups: Groups,
    pub roles: Roles,
    pub vault: Vault,
    first_control_plane: usize,
    extra: Layers,
    /// The folders that hold `group_vars` and `host_vars`.
    folders: Vec<PathBuf>,
    /// Files are read when first needed: most renderings need one host of thousands.
    group_files: Vec<Vec<Lazy>>,
    host_layers: Vec<Lazy>,
}

impl Inventory {
    pub fn read(request: &Request, warnings: &mut Vec<Diagnostic>) -> Result<Inventory, Diagnostic> {
        let passwords = request.vault_password_files.iter().map(|path| files::password(&files::with_home(path)));
        let vault = Vault { passwords: passwords.collect::<Result<_, _>>()? };
        let mut groups = sources::read(&request.inventories, &vault, warnings)?;

        let whole = files::whole(request.inventories.first().map_or(Path::new("-i"), PathBuf::as_path));
        groups.finish().map_err(|group| {
            let fault = whole.error(format!("the group `{group}` is among its own children, or nested too deep"));
            fault.help("look through the `children` that lead to it")
        })?;
        let first_control_plane = groups.first_control_plane().ok_or_else(|| {
            let fault = whole.error("no host is in the group `kube_control_plane`");
            fault.help("give -i a Kubespray hosts file that lists one, or its folder")
        })?;

        let folder = |path: &PathBuf| if path.is_dir() { path.clone() } else { path.with_file_name("") };
        let folders: Vec<PathBuf> = request.inventories.iter().filter(|path| path.exists()).map(folder).collect();
        let inventory = Inventory {
            extra: request.extra_vars.iter().map(|text| extra::read(text, &vault)).collect::<Result<_, _>>()?,
            roles: Roles::read(request.kubespray.as_deref())?,
            group_files: vec![vec![Lazy::new(); groups.groups.len()]; folders.len()],
            host_layers: vec![Lazy::new(); groups.hosts.len()],
            first_control_plane,
            folders,
            groups,
            vault,
        };
        inventory.layers(first_control_plane)?;
        Ok(inventory)
    }

    pub fn host(&self, scope: Scope) -> usize {
        if let Scope::Host(host) = scope { host } else { self.first_control_plane }
    }

    pub fn find(&self, scope: Scope, name: &str) -> Result<Option<&Entry>, Diagnostic> {
        let role = |layers| strongest(layers, name).filter(|_| !matches!(scope, Scope::Host(_)));
        let layers = self.layers(self.host(scope))?;
        Ok(strongest(&self.extra, name)
            .or_else(|| self.roles.secondary.get(name).filter(|_| scope == Scope::Secondary))
            .or_else(|| role(&self.roles.fixed))
            .or_else(|| strongest(layers, name))
            .or_else(|| role(&self.roles.defaults)))
    }

    pub fn is_extra(&self, name: &str) -> bool {
        strongest(&self.extra, name).is_some()
    }

    /// Every variable that the user set for the host, also those that are outranked.
    pub fn written(&self, host: usize) -> impl Iterator<Item = (&String, &Entry)> {
        self.layers(host).unwrap_or_default().iter().chain(&self.extra).flat_map(|map| map.iter())
    }

    fn group_files(&self, folder: usize, group: usize) -> Result<&[Arc<Map>], Diagnostic> {
        let read =
            || files::variables(&self.folders[folder].join("group_vars"), self.groups.group_name(group), &self.vault);
        self.group_files[folder][group].get_or_init(read).as_deref().map_err(Clone::clone)
    }

    fn layers(&self, host: usize) -> Result<&[Arc<Map>], Diagnostic> {
        self.host_layers[host].get_or_init(|| self.stack_layers(host)).as_deref().map_err(Clone::clone)
    }

    fn stack_layers(&self, host: usize) -> Result<Layers, Diagnostic> {
        let groups = self.groups.groups_of(host);
        let inline = [ALL].iter().chain(&groups).flat_map(|group| &self.groups.groups[*group].variables);
        let mut layers: Layers = inline.cloned().collect();
        for tier in [&[ALL], groups.as_slice()] {
            for folder in 0..self.folders.len() {
                for group in tier {
                    layers.extend_from_slice(self.group_files(folder, *group)?);
                }
            }
        }
        layers.extend_from_slice(&self.groups.hosts[host].variables);
        for folder in &self.folders {
            layers.extend(files::variables(&folder.join("host_vars"), self.groups.host_name(host), &self.vault)?);
        }
        Ok(layers)
    }
}

fn strongest<'a>(layers: &'a [Arc<Map>], name: &str) -> Option<&'a Entry> {
    layers.iter().rev().find_map(|map| map.get(name))
}
