//! Hosts and the groups that they are in.

use std::path::Path;
use std::sync::Arc;

use doorstep_corefile::{Diagnostic, Span};
use indexmap::{IndexMap, IndexSet};

use super::pattern;
use crate::data::{Kind, Map};
use crate::limits;

pub const ALL: usize = 0;
const UNGROUPED: usize = 1;

/// The groups that Kubespray fills from others before it starts.
const DERIVED: [(&str, &[&str]); 4] = [
    ("kube_control_plane", &["kube-master"]),
    ("kube_node", &["kube-node"]),
    ("calico_rr", &["calico-rr"]),
    ("k8s_cluster", &["kube_node", "kube_control_plane", "calico_rr"]),
];

#[derive(Clone, Default)]
pub struct Group {
    pub variables: Vec<Arc<Map>>,
    hosts: IndexSet<usize>,
    children: IndexSet<usize>,
    parents: IndexSet<usize>,
    depth: usize,
}

#[derive(Clone)]
pub struct Host {
    pub variables: Vec<Arc<Map>>,
    /// The hosts file that first names it.
    pub file: Arc<Path>,
    groups: IndexSet<usize>,
}

#[derive(Clone)]
pub struct Groups {
    pub groups: IndexMap<String, Group>,
    pub hosts: IndexMap<String, Host>,
    listed: usize,
}

impl Groups {
    pub fn new() -> Groups {
        let mut groups = Groups { groups: IndexMap::new(), hosts: IndexMap::new(), listed: 0 };
        groups.group("all");
        groups.group("ungrouped");
        groups.link(ALL, UNGROUPED);
        groups
    }

    /// Makes the group if it is new.
    pub fn group(&mut self, name: &str) -> usize {
        self.groups.get_index_of(name).unwrap_or_else(|| self.groups.insert_full(name.into(), Group::default()).0)
    }

    pub fn link(&mut self, parent: usize, child: usize) {
        self.groups[parent].children.insert(child);
        self.groups[child].parents.insert(parent);
    }

    /// Adds the hosts that `pattern` stands for, such as `node[01:20]`.
    pub fn add_hosts(&mut self, group: usize, pattern: &str, variables: Arc<Map>, at: &Span) -> Result<(), Diagnostic> {
        let names = pattern::expand(pattern, limits::HOSTS - self.listed).map_err(|message| at.error(message))?;
        self.listed += names.len();
        let file: Arc<Path> = Path::new(at.source().name()).into();
        for name in names {
            let entry = self.hosts.entry(name);
            let index = entry.index();
            let host = entry.or_insert_with(|| Host { variables: vec![], file: file.clone(), groups: IndexSet::new() });
            host.variables.extend((!variables.is_empty()).then(|| variables.clone()));
            self.join(group, index);
        }
        Ok(())
    }

    fn join(&mut self, group: usize, host: usize) {
        self.groups[group].hosts.insert(host);
        self.hosts[host].groups.insert(group);
    }

    /// Does what Ansible and then Kubespray do once all hosts files are read. Fails with a group that holds itself.
    pub fn finish(&mut self) -> Result<(), &str> {
        self.adopt_orphans();
        for host in 0..self.hosts.len() {
            if self.hosts[host].groups.iter().all(|group| *group == ALL) {
                self.join(UNGROUPED, host);
            }
        }
        let mut rank = vec![0; self.hosts.len()];
        self.hosts_of(ALL).into_iter().enumerate().for_each(|(position, host)| rank[host] = position);
        let derived = DERIVED.map(|(name, sources)| {
            let sources = sources.iter().filter_map(|source| self.groups.get_index_of(*source));
            let mut hosts: Vec<usize> = sources.flat_map(|source| self.hosts_of(source)).collect();
            hosts.sort_by_key(|host| rank[*host]);
            (name, hosts)
        });
        for (name, hosts) in derived.into_iter().filter(|(_, hosts)| !hosts.is_empty()) {
            let group = self.group(name);
            let present = self.hosts_of(group);
            hosts.into_iter().filter(|host| !present.contains(host)).for_each(|host| self.join(group, host));
        }
        self.adopt_orphans();
        self.measure_depths()
    }

    fn adopt_orphans(&mut self) {
        for group in UNGROUPED..self.groups.len() {
            if self.groups[group].parents.is_empty() {
                self.link(ALL, group);
            }
        }
    }

    /// A group's depth is its longest path from `all`.
    fn measure_depths(&mut self) -> Result<(), &str> {
        let mut deepened = None;
        for _ in 0..limits::NESTING {
            deepened = None;
            for group in 0..self.groups.len() {
                let parents = self.groups[group].parents.iter();
                let depth = parents.map(|parent| self.groups[*parent].depth + 1).max().unwrap_or(0);
                if depth != std::mem::replace(&mut self.groups[group].depth, depth) {
                    deepened = deepened.or(Some(group));
                }
            }
            if deepened.is_none() {
                break;
            }
        }
        deepened.map_or(Ok(()), |group| Err(self.group_name(group)))
    }

    /// The host whose values the DNS objects take. Before [`Groups::finish`], the group may have only its old name.
    pub fn first_control_plane(&self) -> Option<usize> {
        let first = |name| self.hosts_of(self.groups.get_index_of(name)?).first().copied();
        first("kube_control_plane").or_else(|| first("kube-master"))
    }

    pub fn group_name(&self, group: usize) -> &str {
        self.groups.get_index(group).map_or("", |(name, _)| name)
    }

    pub fn host_name(&self, host: usize) -> &str {
        self.hosts.get_index(host).map_or("", |(name, _)| name)
    }

    /// `start`, then all that `next` leads to, level by level.
    fn reach(&self, mut start: IndexSet<usize>, next: fn(&Group) -> &IndexSet<usize>) -> IndexSet<usize> {
        let mut visited = 0;
        while let Some(&group) = start.get_index(visited) {
            start.extend(next(&self.groups[group]));
            visited += 1;
        }
        start
    }

    /// In the order of Ansible's `groups[NAME]`.
    pub fn hosts_of(&self, group: usize) -> IndexSet<usize> {
        let groups = self.reach([group].into(), |group| &group.children);
        groups.into_iter().flat_map(|group| &self.groups[group].hosts).copied().collect()
    }

    /// The host's groups but `all`, from the weakest to the strongest.
    pub fn groups_of(&self, host: usize) -> Vec<usize> {
        let groups = self.reach(self.hosts[host].groups.clone(), |group| &group.parents);
        let mut groups: Vec<usize> = groups.into_iter().filter(|group| *group != ALL).collect();
        groups.sort_by_key(|&group| (self.groups[group].depth, self.groups[group].priority(), self.group_name(group)));
        groups
    }
}

impl Group {
    fn priority(&self) -> i64 {
        let set = self.variables.iter().rev().find_map(|map| map.get("ansible_group_priority"));
        match set.map(|entry| &entry.value.kind) {
            Some(Kind::Integer(priority)) => *priority,
            Some(Kind::Text(text)) => text.parse().unwrap_or(1),
            _ => 1,
        }
    }
}
