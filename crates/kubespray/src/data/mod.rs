//! Values with the places where they were written, and the notations that Ansible reads them from.

pub mod python;
pub mod scalar;
pub mod vault;
pub mod yaml;

use std::sync::Arc;

use doorstep_corefile::{Diagnostic, Span};
use indexmap::IndexMap;

/// What a node counts for in [`Node::size`], beside its text.
pub const NODE_SIZE: usize = 16;

#[derive(Clone, Debug)]
pub struct Node {
    pub kind: Kind,
    pub span: Span,
    /// Roughly the bytes that it takes written out. Aliases share their nodes, so it may be far above the memory used.
    pub size: usize,
    pub depth: usize,
}

#[derive(Clone, Debug)]
pub enum Kind {
    Null,
    Bool(bool),
    Integer(i64),
    Float(f64),
    Text(Arc<str>),
    /// Text that is never read as Jinja. Evaluation makes it `Text`.
    Unsafe(Arc<str>),
    /// Encrypted text. Evaluation makes it `Text`.
    Vault(Arc<str>),
    List(Arc<[Node]>),
    Map(Arc<Map>),
    /// What could not be evaluated. It does no harm until it is needed.
    Broken(Arc<Failure>),
}

/// Entries by the text of their keys, in the order written.
pub type Map = IndexMap<String, Entry>;

#[derive(Clone, Debug)]
pub struct Entry {
    pub key: Node,
    pub value: Node,
}

#[derive(Clone, Debug)]
pub struct Failure {
    pub diagnostic: Diagnostic,
    /// The cause is an undefined variable, so `default` and `is defined` take the value for undefined too.
    pub undefined: bool,
}

impl Node {
    pub fn new(kind: Kind, span: &Span) -> Node {
        let around =
            |(size, depth): (usize, usize), node: &Node| (size.saturating_add(node.size), depth.max(node.depth));
        let (size, depth) = match &kind {
            Kind::Text(text) | Kind::Unsafe(text) | Kind::Vault(text) => (text.len(), 0),
            Kind::List(items) => items.iter().fold((0, 0), around),
            Kind::Map(map) => map.values().flat_map(|entry| [&entry.key, &entry.value]).fold((0, 0), around),
            _ => (0, 0),
        };
        Node { kind, span: span.clone(), size: size.saturating_add(NODE_SIZE), depth: depth + 1 }
    }

    pub fn text(text: &str, span: &Span) -> Node {
        Node::new(Kind::Text(text.into()), span)
    }

    pub fn broken(diagnostic: Diagnostic) -> Node {
        let span = diagnostic.span.clone();
        Node::new(Kind::Broken(Arc::new(Failure { diagnostic, undefined: false })), &span)
    }

    /// The text that Jinja prints for text, a number or a boolean.
    pub fn as_scalar(&self) -> Option<String> {
        match &self.kind {
            Kind::Text(text) | Kind::Unsafe(text) => Some(text.to_string()),
            Kind::Bool(_) | Kind::Integer(_) | Kind::Float(_) => Some(python::repr(self)),
            _ => None,
        }
    }

    /// Whether Jinja's `if` takes it for false.
    pub fn is_blank(&self) -> bool {
        match &self.kind {
            Kind::Null | Kind::Bool(false) | Kind::Integer(0) => true,
            Kind::Text(text) => text.is_empty(),
            Kind::List(items) => items.is_empty(),
            Kind::Map(map) => map.is_empty(),
            _ => false,
        }
    }

    /// The first part of this that could not be evaluated.
    pub fn failure(&self) -> Option<&Arc<Failure>> {
        match &self.kind {
            Kind::Broken(failure) => Some(failure),
            Kind::List(items) => items.iter().find_map(Node::failure),
            Kind::Map(map) => map.values().find_map(|entry| entry.value.failure()),
            _ => None,
        }
    }

    pub fn to_json(&self) -> serde_json::Value {
        match &self.kind {
            Kind::Null | Kind::Broken(_) => serde_json::Value::Null,
            Kind::Bool(value) => (*value).into(),
            Kind::Integer(value) => (*value).into(),
            Kind::Float(value) => (*value).into(),
            Kind::Text(text) | Kind::Unsafe(text) | Kind::Vault(text) => (**text).into(),
            Kind::List(items) => items.iter().map(Node::to_json).collect(),
            Kind::Map(map) => map.iter().map(|(key, entry)| (key.clone(), entry.value.to_json())).collect(),
        }
    }

    /// The error "expected `expected`, found ...".
    pub fn mismatch(&self, expected: &str) -> Diagnostic {
        let found = match &self.kind {
            Kind::Null => "nothing".into(),
            Kind::List(_) => "a list".into(),
            Kind::Map(_) => "a map".into(),
            Kind::Text(text) | Kind::Unsafe(text) => format!("the text `{text}`"),
            Kind::Vault(_) | Kind::Broken(_) => "an unreadable value".into(),
            _ => format!("`{}`", python::repr(self)),
        };
        let fault = self.span.error(format!("expected {expected}, found {found}"));
        match &self.kind {
            Kind::Text(text) if text.contains(" #") || text.contains(" ;") => {
                fault.help("a comment is part of the value here: move it to a line of its own")
            }
            _ => fault,
        }
    }
}

/// Adds an entry. A key that is there already keeps its position and takes the new value, as in Python.
pub fn insert(map: &mut Map, key: Node, value: Node) {
    map.insert(key.as_scalar().unwrap_or_else(|| python::repr(&key)), Entry { key, value });
}

impl std::fmt::Display for Failure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.diagnostic.fmt(f)
    }
}

impl std::error::Error for Failure {}
