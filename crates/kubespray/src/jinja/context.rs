//! What a template sees: the inventory's variables, and Ansible's magic ones.

use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard};

use doorstep_corefile::Span;
use indexmap::{IndexMap, IndexSet};
use minijinja::value::{Enumerator, Object, ObjectRepr};
use minijinja::{Error, State, Value};

use super::{Evaluator, invalid, lock};
use crate::data::{Failure, Kind};
use crate::inventory::{Scope, files};

/// Names after `ansible_` that an inventory sets. All others are facts, or tell of the run.
const CONNECTION: [&str; 6] = ["connection", "host", "password", "port", "python_interpreter", "user"];
/// What Ansible sets for a play, and the facts that Kubespray's tasks set.
const SET_IN_A_RUN: [&str; 9] = [
    "fallback_ip",
    "fallback_ip6",
    "main_access_ip",
    "main_access_ips",
    "main_ip",
    "main_ips",
    "play_hosts",
    "playbook_dir",
    "role_path",
];

/// Taking such a name for undefined could choose a wrong default.
fn needs_a_run(name: &str) -> bool {
    match name.strip_prefix("ansible_") {
        Some(rest) => !CONNECTION.contains(&rest) && !rest.starts_with("ssh_") && !rest.starts_with("become"),
        None => SET_IN_A_RUN.contains(&name),
    }
}

pub struct Context {
    pub evaluator: Arc<Evaluator>,
    pub scope: Scope,
    seen: Arc<Mutex<Seen>>,
}

#[derive(Default)]
struct Seen {
    /// Where the user wrote the last value that was looked up.
    written: Option<Span>,
    /// The names that counted as undefined because their values refer to undefined ones, and why.
    undefined: IndexMap<String, Arc<Failure>>,
}

impl Context {
    pub fn new(evaluator: &Arc<Evaluator>, scope: Scope) -> Context {
        Context { evaluator: evaluator.clone(), scope, seen: Arc::default() }
    }

    /// The one that a template is running with.
    pub fn of(state: &State) -> Result<Arc<Context>, Error> {
        let context = state.lookup("vars").and_then(|vars| Some(vars.downcast_object_ref::<Vars>()?.0.clone()));
        context.ok_or_else(|| invalid("`vars` is Ansible's own; give that variable another name"))
    }

    fn seen(&self) -> MutexGuard<'_, Seen> {
        lock(&self.seen)
    }

    pub fn last_written(&self) -> Option<Span> {
        self.seen().written.clone()
    }

    fn magic(self: &Arc<Self>, name: &str) -> Option<Value> {
        let inventory = &self.evaluator.inventory;
        let (groups, host) = (&inventory.groups, inventory.host(self.scope));
        let file = || files::absolute(&groups.hosts[host].file);
        let text = |path: &Path| Value::from(path.to_string_lossy());
        match name {
            "hostvars" => Some(Value::from_object(HostVars(self.clone()))),
            "vars" => Some(Value::from_object(Vars(self.clone()))),
            "playbook_dir" if !inventory.is_extra(name) => inventory.roles.playbooks.as_deref().map(text),
            "inventory_hostname" => Some(groups.host_name(host).into()),
            "inventory_hostname_short" => groups.host_name(host).split('.').next().map(Value::from),
            "inventory_file" => file().as_deref().map(text),
            "inventory_dir" => file()?.parent().map(text),
            "group_names" => {
                let mut names: Vec<&str> =
                    groups.groups_of(host).into_iter().map(|each| groups.group_name(each)).collect();
                names.sort_unstable();
                Some(Value::from_iter(names))
            }
            "groups" => {
                let hosts =
                    |group| Value::from_iter(groups.hosts_of(group).into_iter().map(|host| groups.host_name(host)));
                let all =
                    || Value::from_pairs(groups.groups.keys().enumerate().map(|(group, name)| (name, hosts(group))));
                Some(self.evaluator.groups.get_or_init(all).clone())
            }
            _ => None,
        }
    }

    pub fn why_undefined(&self, error: &Error) -> Option<Arc<Failure>> {
        let seen = self.seen();
        let Some(detail) = error.detail() else { return seen.undefined.values().last().cloned() };
        let quoted = detail.split('`').nth(1)?;
        quoted.split(|c: char| !c.is_alphanumeric() && c != '_').find_map(|name| seen.undefined.get(name).cloned())
    }
}

impl Object for Context {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        let name = key.as_str()?;
        if let Some(magic) = self.magic(name) {
            return Some(magic);
        }
        let Some((node, value)) = self.evaluator.resolve(self.scope, name) else {
            let unknown = || invalid(format!("only a run of Ansible knows `{name}`; give it with -e")).into();
            return needs_a_run(name).then(unknown);
        };
        let mut seen = self.seen();
        if !self.evaluator.inventory.roles.hold(&node.span) {
            seen.written = Some(node.span);
        }
        match node.kind {
            Kind::Broken(failure) if failure.undefined => {
                seen.undefined.insert(name.into(), failure);
                None
            }
            _ => Some(value),
        }
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        // The engine lists a template's own names for its messages, which must not evaluate them all.
        let Scope::Host(host) = self.scope else { return Enumerator::Empty };
        let names: IndexSet<&str> = self.evaluator.inventory.written(host).map(|(name, _)| name.as_str()).collect();
        Enumerator::Values(names.into_iter().chain(["inventory_hostname"]).map(Value::from).collect())
    }
}

/// Gives a variable by its name. It cannot be listed, since most of Kubespray's variables are unknown here.
#[derive(Debug)]
struct Vars(Arc<Context>);

impl Object for Vars {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        self.0.get_value(key)
    }
}

#[derive(Debug)]
struct HostVars(Arc<Context>);

impl Object for HostVars {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        let Context { evaluator, seen, .. } = &*self.0;
        let scope = Scope::Host(evaluator.inventory.groups.hosts.get_index_of(key.as_str()?)?);
        Some(Value::from_object(Context { evaluator: evaluator.clone(), scope, seen: seen.clone() }))
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Values(self.0.evaluator.inventory.groups.hosts.keys().map(Value::from).collect())
    }
}

impl std::fmt::Debug for Context {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.scope.fmt(f)
    }
}
