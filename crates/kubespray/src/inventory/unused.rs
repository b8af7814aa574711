//! Variables that were meant to set something about DNS, and do not.

use doorstep_corefile::Diagnostic;

use super::{Inventory, Scope, files, strongest};

impl Inventory {
    /// `was_read` tells whether some value refers to a variable, which makes it one of the user's own.
    pub fn unused(&self, was_read: impl Fn(&str) -> bool) -> Vec<Diagnostic> {
        let mut warnings = Vec::new();
        for (name, entry) in self.written(self.first_control_plane) {
            let at = &entry.key.span;
            if strongest(&self.roles.fixed, name).is_some() && was_read(name) && !self.is_extra(name) {
                let doubt = at.warning(format!("`{name}` has no effect here, since one of Kubespray's roles sets it"));
                warnings.push(doubt.help("set the variables that it is made of, or give it with -e"));
            } else if let Some(meant) = self.nearly_known(name).filter(|_| !was_read(name)) {
                warnings.push(at.warning(format!("nothing reads `{name}`")).help(format!("did you mean `{meant}`?")));
            }
        }
        self.set_for_others(&mut warnings);
        self.shadowed_files(&mut warnings);
        self.misnamed_files(&mut warnings);
        warnings
    }

    fn nearly_known(&self, name: &str) -> Option<&str> {
        let lowercase = name.trim().to_lowercase().replace('-', "_");
        if let Some(meant) = self.roles.known.iter().find(|known| **known == lowercase) {
            return (meant != name).then_some(meant);
        }
        let slips = match lowercase.len() {
            _ if lowercase.starts_with("nodelocaldns_") || lowercase.starts_with("doorstep_") => 3,
            0..12 => 1,
            _ => 2,
        };
        let candidates = self.dns_variables().filter(|known| known.len().abs_diff(name.len()) <= slips);
        let (distance, meant) = candidates.map(|known| (strsim::osa_distance(&lowercase, known), known)).min()?;
        let is_real = strongest(&self.roles.defaults, name).is_some();
        (distance <= slips && !is_real).then_some(meant)
    }

    fn dns_variables(&self) -> impl Iterator<Item = &str> {
        self.roles.known.iter().map(String::as_str).filter(|name| name.contains("dns") || name.starts_with("doorstep_"))
    }

    /// DNS objects take their values from one host, so a hook under `kube_node` alone is lost.
    fn set_for_others(&self, warnings: &mut Vec<Diagnostic>) {
        let Some(group) = self.groups.groups.get_index_of("kube_node") else { return };
        let files = (0..self.folders.len()).flat_map(|folder| self.group_files(folder, group).unwrap_or_default());
        let layers: Vec<_> = self.groups.groups[group].variables.iter().chain(files).cloned().collect();
        for name in
            self.dns_variables().filter(|name| name.starts_with("nodelocaldns_") || name.starts_with("doorstep_"))
        {
            let is_default = |entry: &crate::data::Entry| self.roles.hold(&entry.key.span);
            let is_unset = self.find(Scope::Role, name).is_ok_and(|found| found.is_none_or(is_default));
            if let Some(entry) = strongest(&layers, name).filter(|_| is_unset) {
                let host = self.groups.host_name(self.first_control_plane);
                let message = format!("`{name}` does not reach the DNS objects: they take the values of `{host}`");
                warnings.push(entry.key.span.warning(message).help("set it for the group `k8s_cluster`"));
            }
        }
    }

    /// Ansible reads `group_vars/k8s_cluster/` or `group_vars/k8s_cluster.yml`, never both.
    fn shadowed_files(&self, warnings: &mut Vec<Diagnostic>) {
        for folder in self.folders.iter().map(|folder| folder.join("group_vars")) {
            for group in ["all", "k8s_cluster"] {
                let mut paths = files::candidates(&folder, group);
                let Some(read) = paths.next() else { continue };
                warnings.extend(paths.map(|path| {
                    let message = format!("Ansible does not read this file, since `{}` exists", read.display());
                    files::whole(&path).warning(message).help("move its variables there")
                }));
            }
        }
    }

    /// `group_vars/k8s-cluster` is left from an older Kubespray, and counts only if the hosts file has that group.
    fn misnamed_files(&self, warnings: &mut Vec<Diagnostic>) {
        let paths =
            self.folders.iter().flat_map(|folder| files::entries(&folder.join("group_vars")).unwrap_or_default());
        for path in paths {
            let group = path.file_stem().unwrap_or_default().to_string_lossy();
            if !self.groups.groups.contains_key(&*group) && strsim::osa_distance(&group, "k8s_cluster") <= 2 {
                let doubt = files::whole(&path)
                    .warning(format!("Ansible does not read this, since there is no group `{group}`"));
                warnings.push(doubt.help("did you mean `k8s_cluster`?"));
            }
        }
    }
}
