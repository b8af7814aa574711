//! The values that expressions and Go templates compute with.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

/// Four characters of text for each byte of the longest message.
pub const MAX_TEXT: usize = 256 << 10;

/// A value, or why there is none.
pub type Computed<'a> = Result<Value<'a>, String>;

#[derive(Clone, Debug, PartialEq)]
pub enum Value<'a> {
    Nil,
    Bool(bool),
    Int(i64),
    Text(Cow<'a, str>),
    List(Arc<[Value<'static>]>),
    Map(Arc<[(String, Value<'static>)]>),
}

impl<'a> Value<'a> {
    pub fn text(text: impl Into<Cow<'a, str>>) -> Value<'a> {
        Value::Text(text.into())
    }

    /// Text that was computed, and so could grow without end.
    pub fn bounded(text: String) -> Computed<'a> {
        Value::room_for(text.len()).map(|()| Value::text(text))
    }

    pub fn room_for(length: usize) -> Result<(), String> {
        if length > MAX_TEXT { Err(format!("a text is longer than {MAX_TEXT} bytes")) } else { Ok(()) }
    }

    pub fn list(items: impl IntoIterator<Item = Value<'a>>) -> Value<'static> {
        Value::List(items.into_iter().map(Value::into_owned).collect())
    }

    pub fn map<K: ToString>(entries: impl IntoIterator<Item = (K, Value<'a>)>) -> Value<'static> {
        Value::Map(entries.into_iter().map(|(key, value)| (key.to_string(), value.into_owned())).collect())
    }

    pub fn into_owned(self) -> Value<'static> {
        match self {
            Value::Nil => Value::Nil,
            Value::Bool(value) => Value::Bool(value),
            Value::Int(value) => Value::Int(value),
            Value::Text(text) => Value::text(text.into_owned()),
            Value::List(items) => Value::List(items),
            Value::Map(entries) => Value::Map(entries),
        }
    }

    pub fn borrowed(&self) -> Value<'_> {
        if let Value::Text(text) = self { Value::text(&**text) } else { self.clone() }
    }

    pub fn as_text(&self) -> Result<&str, String> {
        if let Value::Text(text) = self { Ok(text) } else { Err(self.is_not("a string")) }
    }

    pub fn as_int(&self) -> Result<i64, String> {
        if let Value::Int(value) = self { Ok(*value) } else { Err(self.is_not("an integer")) }
    }

    pub fn as_bool(&self) -> Result<bool, String> {
        if let Value::Bool(value) = self { Ok(*value) } else { Err(self.is_not("true or false")) }
    }

    pub fn as_list(&self) -> Result<&[Value<'static>], String> {
        if let Value::List(items) = self { Ok(items) } else { Err(self.is_not("a list")) }
    }

    pub fn length(&self) -> Result<usize, String> {
        match self {
            Value::Text(text) => Ok(text.len()),
            Value::Map(entries) => Ok(entries.len()),
            other => other.as_list().map(<[_]>::len),
        }
    }

    pub fn item(&self, index: i64) -> Computed<'static> {
        let items = self.as_list()?;
        let item = usize::try_from(index).ok().and_then(|index| items.get(index));
        item.cloned().ok_or_else(|| format!("the index {index} is out of range"))
    }

    /// `None` unless this is a map that has the key.
    pub fn entry(&self, key: &str) -> Option<Value<'static>> {
        let Value::Map(entries) = self else { return None };
        entries.iter().find(|(known, _)| known == key).map(|(_, value)| value.clone())
    }

    /// Some bytes of a string, or some items of a list.
    pub fn slice(&self, range: Range<usize>) -> Computed<'static> {
        let part = match self {
            Value::Text(text) => text.get(range).map(|part| Value::text(part.to_owned())),
            other => other.as_list()?.get(range).map(|part| Value::List(part.into())),
        };
        part.ok_or_else(|| "a bound of the slice is out of range".to_owned())
    }

    pub fn order(&self, other: &Value<'_>) -> Result<Ordering, String> {
        match self {
            Value::Int(value) => Ok(value.cmp(&other.as_int()?)),
            _ => Ok(self.as_text()?.cmp(other.as_text()?)),
        }
    }

    pub fn is_not(&self, wanted: &str) -> String {
        format!("`{self}` is not {wanted}")
    }
}

/// As Go prints it.
impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Value::Nil => f.write_str("<no value>"),
            Value::Bool(value) => value.fmt(f),
            Value::Int(value) => value.fmt(f),
            Value::Text(text) => f.write_str(text),
            Value::List(items) => write!(f, "[{}]", items.iter().map(Value::to_string).collect::<Vec<_>>().join(" ")),
            Value::Map(entries) => {
                let entries: Vec<_> = entries.iter().map(|(key, value)| format!("{key}:{value}")).collect();
                write!(f, "map[{}]", entries.join(" "))
            }
        }
    }
}
