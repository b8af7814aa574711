//! What `-i` names: a hosts file or a folder of them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use doorstep_corefile::Diagnostic;

use super::files::{self, Text};
use super::groups::{ALL, Groups};
use super::ini;
use crate::data::vault::Vault;
use crate::data::{Kind, Map, Node};

/// What Ansible and Kubespray's `ansible.cfg` pass over, and the folder of kubeadm patches in older inventories.
const SKIPPED_NAMES: [&str; 6] = ["group_vars", "host_vars", "vars_plugins", "artifacts", "credentials", "patches"];
const SKIPPED_EXTENSIONS: [&str; 13] =
    ["orig", "bak", "cfg", "retry", "pyc", "pyo", "creds", "gpg", "swp", "rpm", "md", "txt", "rst"];
/// Beside `group_vars`, since that of `k8s_cluster` is not in a snapshot unless the source names the group.
const SNAPSHOT: &str = "render from a snapshot beside your group_vars: \
    ansible-inventory -i SOURCE --list --yaml --export > FOLDER/.snapshot.yml";

struct Sources<'a> {
    vault: &'a Vault,
    groups: Groups,
    warnings: &'a mut Vec<Diagnostic>,
    /// The `.ini` files that were found in folders.
    set_aside: Vec<PathBuf>,
}

pub fn read(paths: &[PathBuf], vault: &Vault, warnings: &mut Vec<Diagnostic>) -> Result<Groups, Diagnostic> {
    let mut sources = Sources { vault, groups: Groups::new(), warnings, set_aside: Vec::new() };
    paths.iter().try_for_each(|path| sources.read(path, 0))?;
    // Ansible skips these. Where that leaves it no cluster, the user must be naming them to it.
    let are_needed = sources.groups.first_control_plane().is_none();
    for path in std::mem::take(&mut sources.set_aside) {
        if are_needed {
            sources.file(&Text::read(&path, vault)?)?;
        } else if !paths.contains(&path) {
            let doubt = files::whole(&path).warning("passed over, as Ansible does with a `.ini` file in a folder");
            sources.warnings.push(doubt.help("remove it, or name it with -i"));
        }
    }
    Ok(sources.groups)
}

impl Sources<'_> {
    fn read(&mut self, path: &Path, depth: usize) -> Result<(), Diagnostic> {
        let name = path.to_string_lossy();
        if files::is_script(path) {
            Err(files::whole(path).error("inventory scripts are not run").help(SNAPSHOT))
        } else if path.is_dir() {
            self.folder(path, depth)
        } else if depth > 0 {
            self.found_file(path, depth)
        } else if name.contains(',') && !path.exists() {
            let mut hosts = name.split(',').map(str::trim).filter(|host| !host.is_empty());
            hosts.try_for_each(|host| self.groups.add_hosts(ALL, host, Arc::default(), &files::whole(path)))
        } else {
            self.file(&Text::read(path, self.vault)?)
        }
    }

    fn folder(&mut self, path: &Path, depth: usize) -> Result<(), Diagnostic> {
        files::refuse_link_loop(path, depth)?;
        if depth > 0 && path.join("group_vars").is_dir() {
            let doubt = files::whole(&path.join("group_vars")).warning("not read, since it is below the folder of -i");
            self.warnings.push(doubt.help(format!("give -i {}", path.display())));
        }
        let skipped = |entry: &Path| {
            SKIPPED_NAMES.iter().any(|name| entry.ends_with(name))
                || SKIPPED_EXTENSIONS.contains(&files::extension(entry))
        };
        files::entries(path)?.iter().filter(|entry| !skipped(entry)).try_for_each(|entry| self.read(entry, depth + 1))
    }

    /// Inventory folders also hold notes, keys, playbooks and the like. Only what is meant as a hosts file must be one.
    fn found_file(&mut self, path: &Path, depth: usize) -> Result<(), Diagnostic> {
        if files::extension(path) == "ini" {
            self.set_aside.push(path.into());
            return Ok(());
        }
        let text = Text::read(path, self.vault);
        let is_usual = depth == 1 && files::EXTENSIONS.contains(&files::extension(path));
        if is_usual && text.as_ref().map_or(true, has_groups) {
            return self.file(&text?);
        }
        let before = self.groups.clone();
        if let Err(fault) = text.and_then(|text| self.file(&text)) {
            self.groups = before;
            self.warnings.push(files::whole(path).warning(format!("passed over as no hosts file: {}", fault.message)));
        }
        Ok(())
    }

    fn file(&mut self, text: &Text) -> Result<(), Diagnostic> {
        let document = match files::extension(Path::new(text.source.name())) {
            "yml" | "yaml" | "json" => Some(text.yaml()?),
            "" => text.yaml().ok().filter(|document| matches!(document.kind, Kind::Map(_))),
            _ => None,
        };
        let Some(document) = document else { return ini::read(text, &mut self.groups) };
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

/// Whether a file seems meant for Ansible's inventory, even if it is broken.
fn has_groups(text: &Text) -> bool {
    let content = text.source.text();
    let is_playbook = text.yaml().is_ok_and(|document| matches!(document.kind, Kind::List(_)));
    let mut keys = content.lines().filter_map(|line| Some(line.split_once(':')?.0.trim_matches([' ', '\t', '"', '{'])));
    let has_section = content.lines().any(|line| line.trim_start_matches('\u{feff}').starts_with('['));
    has_section || !is_playbook && keys.any(|key| ["all", "children", "hosts", "plugin", "vars"].contains(&key))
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
