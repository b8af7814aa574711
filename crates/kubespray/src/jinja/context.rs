//! What a template sees: variables, Ansible's magic variables and lookups.

use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use doorstep_corefile::Span;
use indexmap::{IndexMap, IndexSet};
use minijinja::value::{Enumerator, Object};
use minijinja::{Error, ErrorKind, Value};

use super::{Evaluator, cause, invalid, runaway};
use crate::data::{Failure, Kind};
use crate::inventory::Scope;
use crate::place;

/// The starts of names that only a run of Ansible can give. Taking them for undefined could choose a wrong default.
const FACTS: [&str; 20] = [
    "facts",
    "all_ipv",
    "architecture",
    "default_ipv",
    "distribution",
    "dns",
    "domain",
    "env",
    "eth",
    "fqdn",
    "hostname",
    "interfaces",
    "kernel",
    "local",
    "machine",
    "mem",
    "nodename",
    "os_family",
    "processor",
    "system",
];

pub struct Context {
    evaluator: Arc<Evaluator>,
    scope: Scope,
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

    fn seen(&self) -> MutexGuard<'_, Seen> {
        self.seen.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn last_written(&self) -> Option<Span> {
        self.seen().written.clone()
    }

    fn magic(self: &Arc<Self>, name: &str) -> Option<Value> {
        let inventory = &self.evaluator.inventory;
        let (groups, host) = (&inventory.groups, inventory.host(self.scope));
        let file = || std::path::absolute(&groups.hosts[host].file).ok();
        let text = |path: &Path| Value::from(path.to_string_lossy());
        match name {
            "hostvars" => Some(Value::from_object(HostVars(self.clone()))),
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

    fn why_undefined(&self, error: &Error) -> Option<Arc<Failure>> {
        let seen = self.seen();
        let Some(detail) = error.detail() else { return seen.undefined.values().last().cloned() };
        let quoted = detail.split('`').nth(1)?;
        quoted.split(|c: char| !c.is_alphanumeric() && c != '_').find_map(|name| seen.undefined.get(name).cloned())
    }

    /// Says why the template `source`, written at `span`, failed. `is_default` if that is not where it is written.
    pub fn explain(&self, error: &Error, source: &str, span: &Span, is_default: bool) -> Arc<Failure> {
        let undefined = error.kind() == ErrorKind::UndefinedError;
        if let Some(cause) = cause(error).or_else(|| undefined.then(|| self.why_undefined(error))?) {
            return cause;
        }
        let range = error.range().filter(|range| source.get(range.clone()).is_some()).unwrap_or(0..0);
        let at = if is_default { span.clone() } else { place::locate(span, source, range.clone()) };
        let reason = error.detail().map_or_else(|| error.kind().to_string(), String::from);
        let diagnostic = match error.kind() {
            ErrorKind::OutOfFuel => runaway(&at),
            ErrorKind::SyntaxError if source[range.start..].starts_with(['.', '$']) => at
                .error("Ansible reads `{{ }}` as Jinja, but this is a Go template")
                .help("put it between `{% raw %}` and `{% endraw %}`, or tag the whole value `!unsafe`"),
            ErrorKind::SyntaxError => at
                .error(format!("this is not Jinja: {reason}"))
                .help("put text that is not meant for Jinja between `{% raw %}` and `{% endraw %}`"),
            _ if is_default => {
                at.error(format!("Kubespray's default `{source}` fails with this value: {reason}")).help(
                    "mend the value or set the variable itself; for another release of Kubespray, give --kubespray DIR",
                )
            }
            ErrorKind::UndefinedError => at
                .error(reason)
                .help("define it, or give it with -e; for one of Kubespray's own variables, give --kubespray DIR"),
            ErrorKind::UnknownFilter
            | ErrorKind::UnknownTest
            | ErrorKind::UnknownFunction
            | ErrorKind::UnknownMethod => at.error(format!("not supported: {reason}")).help("give the value with -e"),
            _ => at.error(format!("this cannot be evaluated: {reason}")),
        };
        Arc::new(Failure { diagnostic, undefined })
    }
}

impl Object for Context {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        let name = key.as_str()?;
        if let Some(magic) = self.magic(name) {
            return Some(magic);
        }
        let Some((node, value)) = self.evaluator.resolve(self.scope, name) else {
            let fact =
                name.strip_prefix("ansible_").is_some_and(|rest| FACTS.iter().any(|start| rest.starts_with(start)));
            let unknowable = fact || name == "playbook_dir";
            return unknowable
                .then(|| invalid(format!("only a run of Ansible knows `{name}`; give it with -e")).into());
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
