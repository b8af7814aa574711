//! Evaluates variables as ansible-core 2.18 does, each once and only when needed.

mod context;
mod convert;
mod environment;
mod failure;
mod filters;
mod growing;
mod ipaddr;
mod lookup;
mod regex_filters;
mod text_filters;
mod translate;

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use doorstep_corefile::{Diagnostic, Span};
use minijinja::{Environment, Error, ErrorKind, Value};

use crate::data::{Entry, Kind, NODE_SIZE, Node, python, yaml};
use crate::inventory::files::Text;
use crate::inventory::{Inventory, Scope};
use crate::limits;
use context::Context;
use failure::runaway;
use translate::{Backslash, translate};

/// What starting a template costs, and what opening a vault value does, in Jinja steps.
const TEMPLATE_FUEL: u64 = 50;
const VAULT_FUEL: u64 = 20_000;

/// The engine does not tell what a failed template spent. So a template is tried with more and more fuel, and a try
/// that fails is charged in full.
const FUEL_TIERS: [u64; 4] = [300, 5_000, 70_000, limits::VALUE_FUEL];

pub struct Evaluator {
    pub inventory: Inventory,
    environments: [Environment<'static>; FUEL_TIERS.len()],
    groups: OnceLock<Value>,
    progress: Mutex<Progress>,
}

#[derive(Default)]
struct Progress {
    done: HashMap<(Scope, String), (Node, Value)>,
    under_way: Vec<(Scope, String)>,
    fuel_spent: u64,
}

impl Evaluator {
    pub fn new(inventory: Inventory) -> Arc<Evaluator> {
        let environment = environment::new();
        let environments = FUEL_TIERS.map(|fuel| {
            let mut environment = environment.clone();
            environment.set_fuel(Some(fuel));
            environment
        });
        Arc::new(Evaluator { inventory, environments, groups: OnceLock::new(), progress: Mutex::default() })
    }

    fn progress(&self) -> MutexGuard<'_, Progress> {
        lock(&self.progress)
    }

    /// The variable's value, in which whatever could not be evaluated is [`Kind::Broken`].
    pub fn variable(self: &Arc<Self>, scope: Scope, name: &str) -> Option<Node> {
        self.resolve(scope, name).map(|(node, _)| node)
    }

    pub fn was_read(&self, name: &str) -> bool {
        self.progress().done.contains_key(&(Scope::Role, name.to_owned()))
    }

    /// From now on every variable fails.
    pub fn is_exhausted(&self) -> bool {
        self.progress().fuel_spent > limits::TOTAL_FUEL
    }

    fn resolve(self: &Arc<Self>, scope: Scope, name: &str) -> Option<(Node, Value)> {
        let key = (scope, name.to_owned());
        if let Some(done) = self.progress().done.get(&key) {
            return Some(done.clone());
        }
        let entry = self.inventory.find(scope, name).transpose()?;
        let evaluated =
            entry.and_then(|entry| self.guarded(&key, &entry.value, || Ok(self.evaluate(scope, &entry.value))));
        let node = evaluated.unwrap_or_else(Node::broken);
        let done = (node.clone(), convert::to_value(&node));
        self.progress().done.insert(key, done.clone());
        Some(done)
    }

    /// Evaluates what `key` names, unless that is under way already or past the limits.
    fn guarded(
        &self,
        key: &(Scope, String),
        written: &Node,
        evaluate: impl FnOnce() -> Result<Node, Diagnostic>,
    ) -> Result<Node, Diagnostic> {
        self.enter(key, written)?;
        let node = evaluate();
        self.progress().under_way.pop();
        node.and_then(|node| self.admit(&node, &written.span).map(|()| node))
    }

    /// The text of a file that a lookup names.
    fn read(&self, path: &Path) -> Result<Node, Diagnostic> {
        let Text { source, place } = Text::read(path, &self.inventory.vault)?;
        let fuel = TEMPLATE_FUEL + if place.is_some() { VAULT_FUEL } else { 0 };
        let node = Node::text(source.text(), &place.unwrap_or_else(|| Span::new(&source, 0..source.text().len())));
        self.spend(fuel, &node.span).and_then(|()| self.admit(&node, &node.span)).map(|()| node)
    }

    fn enter(&self, key: &(Scope, String), written: &Node) -> Result<(), Diagnostic> {
        self.admit(written, &written.span)?;
        let under_way = &mut self.progress().under_way;
        if let Some(first) = under_way.iter().position(|each| each == key) {
            let cycle: Vec<&str> = under_way[first..].iter().chain([key]).map(|(_, name)| name.as_str()).collect();
            let fault = written.span.error(format!("`{}` refers to itself: {}", key.1, cycle.join(" -> ")));
            return Err(fault.help("a variable cannot build on a weaker value of its own; give that another name"));
        }
        if under_way.len() >= limits::REFERENCE_DEPTH {
            let message = format!("variables refer to variables more than {} deep", limits::REFERENCE_DEPTH);
            return Err(written.span.error(message));
        }
        under_way.push(key.clone());
        Ok(())
    }

    /// Refuses a value that is too large, and charges for walking through it.
    fn admit(&self, node: &Node, at: &Span) -> Result<(), Diagnostic> {
        if node.size > limits::VALUE_SIZE {
            return Err(at.error(format!("this value is larger than {} MiB", limits::VALUE_SIZE >> 20)));
        }
        if node.depth > limits::NESTING {
            return Err(yaml::too_deep(at));
        }
        self.spend((node.size / NODE_SIZE) as u64, at)
    }

    fn spend(&self, fuel: u64, at: &Span) -> Result<(), Diagnostic> {
        self.progress().fuel_spent += fuel;
        if self.is_exhausted() { Err(runaway(at)) } else { Ok(()) }
    }

    fn evaluate(self: &Arc<Self>, scope: Scope, node: &Node) -> Node {
        let kind = match &node.kind {
            Kind::Text(text) if ["{{", "{%", "{#"].iter().any(|mark| text.contains(mark)) => {
                return self.template(scope, text, &node.span, Backslash::Plain).unwrap_or_else(Node::broken);
            }
            Kind::Unsafe(text) => Kind::Text(text.clone()),
            Kind::Vault(sealed) => {
                match self.spend(VAULT_FUEL, &node.span).and_then(|()| self.inventory.vault.open(sealed, &node.span)) {
                    Ok(text) => Kind::Text(text.into()),
                    Err(fault) => return Node::broken(fault),
                }
            }
            Kind::List(items) => Kind::List(items.iter().map(|item| self.evaluate(scope, item)).collect()),
            Kind::Map(map) => {
                let evaluated =
                    |entry: &Entry| Entry { key: entry.key.clone(), value: self.evaluate(scope, &entry.value) };
                Kind::Map(Arc::new(map.iter().map(|(name, entry)| (name.clone(), evaluated(entry))).collect()))
            }
            _ => return node.clone(),
        };
        Node::new(kind, &node.span)
    }

    fn template(
        self: &Arc<Self>,
        scope: Scope,
        text: &str,
        written: &Span,
        backslash: Backslash,
    ) -> Result<Node, Diagnostic> {
        self.spend(TEMPLATE_FUEL + (text.len() / NODE_SIZE) as u64, written)?;
        // A lone variable keeps its type, and its places, so that messages point to where the value was written.
        let lone = text.strip_prefix("{{").and_then(|rest| rest.trim_end_matches('\n').strip_suffix("}}"));
        if let Some(mut node) = lone.and_then(|name| self.variable(scope, name.trim())) {
            if self.inventory.roles.hold(&node.span) {
                node.span = written.clone();
            }
            return Ok(if let Kind::Text(text) = &node.kind { typed(text, &node.span) } else { node });
        }

        let context = Arc::new(Context::new(self, scope));
        let source = translate(text, backslash);
        let rendered = self.run(&source, &Value::from_dyn_object(context.clone()));
        // A default is blamed on the user's value that went into it.
        let blamed = context.last_written().filter(|_| self.inventory.roles.hold(written));
        let span = blamed.as_ref().unwrap_or(written);
        let output = match rendered {
            Ok(output) => output,
            Err(error) => {
                let failure = failure::explain(&error, &context, &source, span, blamed.is_some());
                return Ok(Node::new(Kind::Broken(failure), span));
            }
        };
        let newlines = |text: &str| text.len() - text.trim_end_matches('\n').len();
        let lost = "\n".repeat(newlines(text).saturating_sub(newlines(&output)));
        Ok(match typed(&output, span) {
            Node { kind: Kind::Text(_), .. } => Node::text(&(output + &lost), span),
            other => other,
        })
    }

    fn run(&self, source: &str, context: &Value) -> Result<String, Error> {
        for (environment, fuel) in self.environments.iter().zip(FUEL_TIERS) {
            let rendered = environment.template_from_str(source)?.render_captured(context.clone());
            let spent = rendered.as_ref().ok().and_then(|rendered| rendered.state().fuel_levels());
            self.progress().fuel_spent += spent.map_or(fuel, |(spent, _)| spent);
            match rendered {
                Err(error) if error.kind() == ErrorKind::OutOfFuel => {}
                other => return other.map(|rendered| rendered.into_output()),
            }
        }
        Err(ErrorKind::OutOfFuel.into())
    }
}

/// Jinja gives text. Ansible makes a list, map or boolean of text that spells one.
fn typed(text: &str, span: &Span) -> Node {
    if text.starts_with(['[', '{']) || text == "True" || text == "False" {
        python::printed_or_text(text, span)
    } else {
        Node::text(text, span)
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn invalid(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::InvalidOperation, message.into())
}
