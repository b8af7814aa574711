//! What `-i` names: a hosts file or a folder of them.

use std::path::Path;
use std::sync::Arc;

use doorstep_corefile::Diagnostic;

use super::files::{self, Text};
use super::groups::Groups;
use super::ini;
use crate::data::vault::Vault;
use crate::data::{Kind, Map, Node};

/// What Ansible and Kubespray's `ansible.cfg` pass over, and the folder of kubeadm patches in older inventories.
const SKIPPED_NAMES: [&str; 6] = ["group_vars", "host_vars", "vars_plugins", "artifacts", "credentials", "patches"];
const SKIPPED_EXTENSIONS: [&str; 13] =
    ["orig", "bak", "cfg", "retry", "pyc", "pyo", "creds", "gpg", "swp", "rpm", "md", "txt", "rst"];
const SNAPSHOT: &str = "render from a snapshot: ansible-inventory -i SOURCE --list --yaml > snapshot.yml";

pub struct Sources<'a> {
    pub vault: &'a Vault,
    pub groups: Groups,
    pub warnings: &'a mut Vec<Diagnostic>,
}

impl Sources<'_> {
    pub fn read(&mut self, path: &Path, depth: usize) -> Result<(), Diagnostic> {
        if files::is_script(path) {
            return Err(files::whole(path).error("inventory scripts are not run").help(SNAPSHOT));
        }
        if path.is_dir() {
            files::refuse_link_loop(path, depth)?;
            let skipped = |entry: &Path| {
                SKIPPED_NAMES.iter().any(|name| entry.ends_with(name))
                    || SKIPPED_EXTENSIONS.contains(&files::extension(entry))
            };
            let entries = files::entries(path)?;
            return entries.iter().filter(|entry| !skipped(entry)).try_for_each(|entry| self.read(entry, depth + 1));
        }
        let is_usual = ["", "ini", "yml", "yaml", "json"].contains(&files::extension(path));
        if depth == 0 || (depth == 1 && is_usual) {
            return self.file(path);
        }
        // Inventory folders also hold Terraform files, keys and the like.
        let before = self.groups.clone();
        if let Err(fault) = self.file(path) {
            self.groups = before;
            self.warnings.push(files::whole(path).warning(format!("passed over as no hosts file: {}", fault.message)));
        }
        Ok(())
    }

    fn file(&mut self, path: &Path) -> Result<(), Diagnostic> {
        let text = Text::read(path, self.vault)?;
        let document = match files::extension(path) {
            "yml" | "yaml" | "json" => Some(text.yaml()?),
            "" => text.yaml().ok().filter(|document| matches!(document.kind, Kind::Map(_))),
            _ => None,
        };
        let Some(document) = document else { return ini::read(&text, &mut self.groups) };
        let groups = names(&document, "a map of groups")?;
        if let Some(plugin) = groups.get("plugin") {
            return Err(plugin.key.span.error("inventory plugins are not run").help(SNAPSHOT));
        }
        groups.iter().try_for_each(|(name, entry)| self.group(name, &entry.value).map(drop))
    }

    /// A group of a YAML hosts file.
    fn group(&mut self, name: &str, content: &Node) -> Result<usize, Diagnostic> {
        let group = self.groups.group(name);
        for (key, entry) in names(content, "a group, with `hosts`, `children` or `vars`")?.iter() {
            match key.as_str() {
                "vars" => self.groups.groups[group].variables.push(files::as_variables(&entry.value)?),
                "hosts" => {
                    for (pattern, host) in members(&entry.value)?.iter() {
                        self.groups.add_hosts(group, pattern, files::as_variables(&host.value)?, &host.key.span)?;
                    }
                }
                "children" => {
                    for (name, child) in members(&entry.value)?.iter() {
                        let child = self.group(name, &child.value)?;
                        self.groups.link(group, child);
                    }
                }
                _ => {
                    let doubt = entry.key.span.warning(format!("`{key}` means nothing in a group"));
                    self.warnings.push(doubt.suggest(key, ["hosts", "children", "vars"]));
                }
            }
        }
        Ok(group)
    }
}

fn names(node: &Node, expected: &str) -> Result<Arc<Map>, Diagnostic> {
    files::as_variables(node).map_err(|_| node.span.error(format!("expected {expected}")))
}

/// One name may stand without its colon.
fn members(node: &Node) -> Result<Arc<Map>, Diagnostic> {
    let Kind::Text(_) = node.kind else { return names(node, "a map, with each name followed by a colon") };
    let mut one = Map::new();
    crate::data::insert(&mut one, node.clone(), Node::new(Kind::Null, &node.span));
    Ok(Arc::new(one))
}
