//! Gives a value its type. What passes here cannot leave its line of a Corefile.

use std::net::IpAddr;
use std::ops::RangeInclusive;
use std::sync::Arc;

use doorstep_corefile::Diagnostic;

use super::reader::Origin;
use crate::data::{Kind, Node};
use crate::jinja::Evaluator;
use crate::place;

/// A variable's value, or a part of it.
pub struct Field {
    pub node: Node,
    pub variable: &'static str,
    pub evaluator: Arc<Evaluator>,
}

/// A value, and where it was written.
#[derive(Clone, Debug, Default)]
pub struct Written<T = String> {
    pub value: T,
    pub origin: Origin,
}

impl<T> Written<T> {
    /// Text that is there because of this value.
    pub fn with(&self, text: impl Into<String>) -> Written {
        Written { value: text.into(), origin: self.origin.clone() }
    }
}

impl Written {
    /// Where the user wrote the first `word` of this text.
    pub fn place_of(&self, word: &str) -> Origin {
        let start = self.value.find(word).unwrap_or(0);
        Origin { span: place::locate(&self.origin.span, &self.value, start..start + word.len()), ..self.origin.clone() }
    }
}

impl From<&str> for Written {
    fn from(text: &str) -> Written {
        Written { value: text.into(), origin: Origin::default() }
    }
}

impl Field {
    pub fn origin(&self) -> Origin {
        let is_default = self.evaluator.inventory.roles.hold(&self.node.span);
        Origin { variable: self.variable, span: self.node.span.clone(), is_default }
    }

    pub fn written<T>(&self, value: T) -> Written<T> {
        Written { value, origin: self.origin() }
    }

    pub fn at(&self, node: &Node) -> Field {
        Field { node: node.clone(), variable: self.variable, evaluator: self.evaluator.clone() }
    }

    /// Nothing for a value such as `""`, `[]` or `false`.
    pub fn unless_blank<T>(&self, read: impl FnOnce(&Field) -> Result<T, Diagnostic>) -> Result<Option<T>, Diagnostic> {
        (!self.node.is_blank()).then(|| read(self)).transpose()
    }

    pub fn text(&self) -> Result<String, Diagnostic> {
        let text = self.node.as_scalar().ok_or_else(|| self.node.mismatch("text"))?.replace("\r\n", "\n");
        match text.chars().find(|c| c.is_control() && !c.is_ascii_whitespace()) {
            Some(control) => Err(self.node.span.error(format!("this holds the control character {control}"))),
            None => Ok(text),
        }
    }

    /// Text, without blanks around it, for which `valid` holds.
    pub fn text_like(&self, expected: &str, valid: impl Fn(&str) -> bool) -> Result<Written, Diagnostic> {
        let text = self.node.as_scalar().map(|text| text.trim().to_owned()).filter(|text| valid(text));
        text.map(|text| self.written(text)).ok_or_else(|| self.node.mismatch(expected))
    }

    /// Names or addresses with spaces between.
    pub fn words(&self) -> Result<Written, Diagnostic> {
        self.text_like("names or addresses, without line breaks, braces, quotes or `#`", are_words)
    }

    pub fn domain(&self) -> Result<Written, Diagnostic> {
        let allowed = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
        let is_label = |label: &str| (1..=63).contains(&label.len()) && label.chars().all(allowed);
        self.text_like("a domain name", |text| {
            text == "." || (text.len() <= 254 && text.strip_suffix('.').unwrap_or(text).split('.').all(is_label))
        })
    }

    pub fn address(&self) -> Result<Written, Diagnostic> {
        self.text_like("an IP address", |text| text.parse::<IpAddr>().is_ok())
    }

    pub fn integer(&self, range: RangeInclusive<u32>) -> Result<u32, Diagnostic> {
        let value =
            self.node.as_scalar().and_then(|text| text.trim().parse().ok()).filter(|value| range.contains(value));
        value.ok_or_else(|| self.node.mismatch(&format!("a whole number from {} to {}", range.start(), range.end())))
    }

    pub fn count(&self) -> Result<u32, Diagnostic> {
        self.integer(0..=i32::MAX as u32)
    }

    pub fn port(&self) -> Result<Written<u32>, Diagnostic> {
        self.integer(1..=65535).map(|port| self.written(port))
    }

    pub fn switch(&self) -> Result<bool, Diagnostic> {
        match &self.node.kind {
            _ if self.node.is_blank() => Ok(false),
            Kind::Bool(_) | Kind::Integer(_) => Ok(true),
            Kind::Text(text) if ["true", "yes", "on", "1"].contains(&text.trim().to_lowercase().as_str()) => Ok(true),
            Kind::Text(text) => {
                let fault = self.node.span.error(format!("`{text}` is text here, and Kubespray takes any text for on"));
                let json = format!(r#"-e '{{"{}": false}}'"#, self.variable);
                Err(fault.help(format!("write false without quotes in YAML, False in an INI file, or {json}")))
            }
            _ => Err(self.node.mismatch("true or false")),
        }
    }

    pub fn located_switch(&self) -> Result<Written<bool>, Diagnostic> {
        self.switch().map(|on| self.written(on))
    }

    pub fn list<T>(&self, read: impl Fn(&Field) -> Result<T, Diagnostic>) -> Result<Vec<T>, Diagnostic> {
        match &self.node.kind {
            Kind::List(items) => items.iter().map(|item| read(&self.at(item))).collect(),
            _ if self.node.is_blank() => Ok(Vec::new()),
            _ => Err(self.node.mismatch("a list").help("write it as [first, second]; with -e, use the JSON form")),
        }
    }

    /// The keys and values of a map.
    pub fn entries(&self) -> Result<Vec<(Field, Field)>, Diagnostic> {
        match &self.node.kind {
            Kind::Map(map) => Ok(map.values().map(|entry| (self.at(&entry.key), self.at(&entry.value))).collect()),
            _ => Err(self.node.mismatch("a map")),
        }
    }
}

fn are_words(text: &str) -> bool {
    !text.is_empty()
        && !text.contains(|c: char| c.is_control() || (c.is_whitespace() && c != ' ') || "{}\"#".contains(c))
}
