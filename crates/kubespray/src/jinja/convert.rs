//! Between nodes and Jinja's values.

use std::sync::Arc;

use doorstep_corefile::{Source, Span};
use minijinja::value::ValueKind;
use minijinja::{Error, ErrorKind, Value};

use super::invalid;
use crate::data::{Kind, Map, NODE_SIZE, Node, insert};
use crate::limits;

pub fn to_value(node: &Node) -> Value {
    match &node.kind {
        Kind::Null => ().into(),
        Kind::Bool(value) => (*value).into(),
        Kind::Integer(value) => (*value).into(),
        Kind::Float(value) => (*value).into(),
        Kind::Text(text) | Kind::Unsafe(text) | Kind::Vault(text) => text.into(),
        Kind::List(items) => items.iter().map(to_value).collect(),
        Kind::Map(map) => Value::from_pairs(map.values().map(|entry| (to_value(&entry.key), to_value(&entry.value)))),
        Kind::Broken(failure) => invalid("another value failed").with_source(failure.clone()).into(),
    }
}

/// Fails if any part of `value` is undefined or broken, or if it is past the limits.
pub fn to_node(value: &Value) -> Result<Node, Error> {
    Walk { room: limits::VALUE_SIZE, span: Span::new(&Source::new("", ""), 0..0) }.node(value, 0)
}

/// The error that a broken value holds.
pub fn sound(value: Value) -> Result<Value, Error> {
    if value.kind() != ValueKind::Invalid {
        return Ok(value);
    }
    Value::from(vec![value]).try_iter()?.checked().next().unwrap_or(Ok(Value::UNDEFINED))
}

struct Walk {
    room: usize,
    span: Span,
}

impl Walk {
    fn node(&mut self, value: &Value, depth: usize) -> Result<Node, Error> {
        let room = self.room.checked_sub(NODE_SIZE + value.as_str().map_or(0, str::len));
        self.room = room.filter(|_| depth <= limits::NESTING).ok_or(ErrorKind::OutOfFuel)?;
        let kind = match sound(value.clone())?.kind() {
            ValueKind::Undefined => return Err(ErrorKind::UndefinedError.into()),
            ValueKind::None => Kind::Null,
            ValueKind::Bool => Kind::Bool(value.is_true()),
            ValueKind::Number if value.is_integer() => Kind::Integer(value.clone().try_into()?),
            ValueKind::Number => Kind::Float(value.clone().try_into()?),
            ValueKind::Seq | ValueKind::Iterable => {
                Kind::List(value.try_iter()?.map(|item| self.node(&item, depth + 1)).collect::<Result<_, _>>()?)
            }
            ValueKind::Map => {
                let mut map = Map::new();
                for key in value.try_iter()? {
                    insert(&mut map, self.node(&key, depth + 1)?, self.node(&value.get_item(&key)?, depth + 1)?);
                }
                Kind::Map(Arc::new(map))
            }
            _ => Kind::Text(value.to_string().into()),
        };
        Ok(Node::new(kind, &self.span))
    }
}
