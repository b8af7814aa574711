//! Python literals. Ansible reads INI values as these, and passes lists and maps out of Jinja as these.

use std::sync::Arc;

use doorstep_corefile::Span;

use super::{Kind, Map, Node, insert};
use crate::limits;

/// The value that `text` spells, or else `text` itself.
pub fn literal_or_text(text: &str, span: &Span) -> Node {
    Reader { rest: text, span, takes_json: false }.whole()
}

/// The same for what Jinja has printed, where Ansible also takes JSON's `true`, `false` and `null`.
pub fn printed_or_text(text: &str, span: &Span) -> Node {
    Reader { rest: text, span, takes_json: true }.whole()
}

pub fn repr(node: &Node) -> String {
    match &node.kind {
        Kind::Null | Kind::Broken(_) => "None".into(),
        Kind::Bool(value) => if *value { "True" } else { "False" }.into(),
        Kind::Integer(value) => value.to_string(),
        Kind::Float(value) => format!("{value:?}"),
        Kind::Text(text) | Kind::Unsafe(text) | Kind::Vault(text) => {
            let escaped = text.replace('\\', r"\\").replace('\'', r"\'").replace('\n', r"\n");
            format!("'{escaped}'")
        }
        Kind::List(items) => format!("[{}]", items.iter().map(repr).collect::<Vec<_>>().join(", ")),
        Kind::Map(map) => {
            let entries = map.values().map(|entry| format!("{}: {}", repr(&entry.key), repr(&entry.value)));
            format!("{{{}}}", entries.collect::<Vec<_>>().join(", "))
        }
    }
}

struct Reader<'a> {
    rest: &'a str,
    span: &'a Span,
    takes_json: bool,
}

impl Reader<'_> {
    fn whole(mut self) -> Node {
        let text = self.rest;
        let literal = self.bare_tuple().filter(|_| self.rest.trim_start().chars().next().is_none_or(|c| c == '#'));
        literal.unwrap_or_else(|| Node::text(text, self.span))
    }

    fn take(&mut self, mark: char) -> bool {
        self.rest.trim_start().strip_prefix(mark).map(|rest| self.rest = rest).is_some()
    }

    /// A value, or several with commas between.
    fn bare_tuple(&mut self) -> Option<Node> {
        let mut items = vec![self.value(0)?];
        while self.take(',') {
            items.push(self.value(0)?);
        }
        if items.len() == 1 { items.pop() } else { Some(Node::new(Kind::List(items.into()), self.span)) }
    }

    fn value(&mut self, depth: usize) -> Option<Node> {
        let kind = if depth > limits::NESTING {
            return None;
        } else if let Some(close) = [('[', ']'), ('(', ')')].iter().find(|pair| self.take(pair.0)).map(|pair| pair.1) {
            let mut items = Vec::new();
            self.until(close, |reader| reader.value(depth + 1).map(|item| items.push(item)))?;
            Kind::List(items.into())
        } else if self.take('{') {
            let mut map = Map::new();
            self.until('}', |reader| {
                let key = reader.value(depth + 1).filter(|key| key.depth == 1 && reader.take(':'))?;
                reader.value(depth + 1).map(|value| insert(&mut map, key, value))
            })?;
            Kind::Map(Arc::new(map))
        } else if let Some(quote) = ['\'', '"'].into_iter().find(|quote| self.take(*quote)) {
            Kind::Text(self.string(quote)?.into())
        } else {
            self.word()?
        };
        Some(Node::new(kind, self.span))
    }

    fn until(&mut self, close: char, mut item: impl FnMut(&mut Self) -> Option<()>) -> Option<()> {
        while !self.take(close) {
            item(self)?;
            if !self.take(',') {
                return self.take(close).then_some(());
            }
        }
        Some(())
    }

    fn string(&mut self, quote: char) -> Option<String> {
        let (mut text, mut characters) = (String::new(), self.rest.chars());
        loop {
            match characters.next()? {
                end if end == quote => break,
                '\\' => match characters.next()? {
                    'n' => text.push('\n'),
                    'r' => text.push('\r'),
                    't' => text.push('\t'),
                    same @ ('\\' | '\'' | '"') => text.push(same),
                    marker @ ('x' | 'u') => {
                        let digits: String = characters.by_ref().take(if marker == 'x' { 2 } else { 4 }).collect();
                        text.push(char::from_u32(u32::from_str_radix(&digits, 16).ok()?)?);
                    }
                    other => text.extend(['\\', other]),
                },
                other => text.push(other),
            }
        }
        self.rest = characters.as_str();
        Some(text)
    }

    fn word(&mut self) -> Option<Kind> {
        let rest = self.rest.trim_start();
        let length = rest.find(|c: char| !c.is_ascii_alphanumeric() && !"+-.".contains(c)).unwrap_or(rest.len());
        let word = &rest[..length];
        self.rest = &rest[length..];
        let unsigned = word.trim_start_matches(['+', '-']);
        match word {
            "None" => Some(Kind::Null),
            "True" | "False" => Some(Kind::Bool(word == "True")),
            "null" if self.takes_json => Some(Kind::Null),
            "true" | "false" if self.takes_json => Some(Kind::Bool(word == "true")),
            _ if !unsigned.starts_with(|c: char| c.is_ascii_digit() || c == '.') => None,
            _ if word.contains(['.', 'e', 'E']) => word.parse().ok().map(Kind::Float),
            _ => word.parse().ok().filter(|value| *value == 0 || !unsigned.starts_with('0')).map(Kind::Integer),
        }
    }
}
