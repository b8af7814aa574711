//! Lists and maps that a template fills in a loop, with `append`, `extend` or `update`. The engine's own never change.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use indexmap::IndexMap;
use minijinja::value::{Enumerator, Object, ObjectRepr, ValueKind, from_args};
use minijinja::{Error, ErrorKind, State, Value};

use super::filters::{entries, is_list, items, paid};
use super::{invalid, lock};

pub const FILTER: &str = "_growing";
pub const METHODS: [&str; 3] = ["append", "extend", "update"];

#[derive(Debug)]
struct Growing<T> {
    content: Mutex<T>,
    /// Another list or map holds a copy, which in Python would see each later change.
    is_copied: AtomicBool,
}

type List = Growing<Vec<Value>>;
type Map = Growing<IndexMap<Value, Value>>;

impl<T> Growing<T> {
    fn new(content: T) -> Self {
        Growing { content: content.into(), is_copied: false.into() }
    }

    fn add<Item>(&self, added: impl IntoIterator<Item = Item>) -> Result<Value, Error>
    where
        T: Extend<Item>,
    {
        if self.is_copied.load(Relaxed) {
            return Err(invalid("a list or map must be filled before it is added to another"));
        }
        lock(&self.content).extend(added);
        Ok(().into())
    }
}

pub fn make(state: &State, value: Value) -> Result<Value, Error> {
    Ok(match value.kind() {
        _ if copy_mark(&value).is_some() => value,
        ValueKind::Map => Value::from_object(Map::new(entries(state, &value)?)),
        _ if is_list(&value) => Value::from_object(List::new(items(state, &value)?)),
        _ => value,
    })
}

/// `None` for a value that does not grow.
fn copy_mark(value: &Value) -> Option<&AtomicBool> {
    let of_list = value.downcast_object_ref().map(|list: &List| &list.is_copied);
    of_list.or_else(|| value.downcast_object_ref().map(|map: &Map| &map.is_copied))
}

/// The items of a list, or the values of a map.
fn members(value: &Value) -> impl Iterator<Item = Value> {
    let is_map = value.kind() == ValueKind::Map;
    let listed = (is_map || is_list(value)).then(|| value.try_iter().ok()).flatten().into_iter().flatten();
    listed.map(move |item| if is_map { value.get_item(&item).unwrap_or_default() } else { item })
}

fn mark_as_copied(value: &Value) {
    copy_mark(value).inspect(|mark| mark.store(true, Relaxed));
    members(value).for_each(|member| mark_as_copied(&member));
}

/// A copy, so that nothing comes to hold itself.
fn argument(state: &State, method: &str, arguments: &[Value]) -> Result<Value, Error> {
    let (argument,): (&Value,) = from_args(arguments)?;
    let copy = paid(state, argument)?;
    match method {
        "append" => mark_as_copied(argument),
        _ => members(argument).for_each(|member| mark_as_copied(&member)),
    }
    Ok(copy)
}

impl Object for List {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Seq
    }

    fn get_value(self: &Arc<Self>, index: &Value) -> Option<Value> {
        lock(&self.content).get(index.as_usize()?).cloned()
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Seq(lock(&self.content).len())
    }

    fn call_method(self: &Arc<Self>, state: &mut State, method: &str, arguments: &[Value]) -> Result<Value, Error> {
        match method {
            "append" => self.add([argument(state, method, arguments)?]),
            "extend" => self.add(items(state, &argument(state, method, arguments)?)?),
            _ => Err(ErrorKind::UnknownMethod.into()),
        }
    }
}

impl Object for Map {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        lock(&self.content).get(key).cloned()
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        // One key at a time, so that `length` in a loop does not copy them all.
        let (map, length) = (self.clone(), lock(&self.content).len());
        let key = move |index| lock(&map.content).get_index(index).map_or(Value::UNDEFINED, |(key, _)| key.clone());
        Enumerator::Iter(Box::new((0..length).map(key)))
    }

    fn call_method(self: &Arc<Self>, state: &mut State, method: &str, arguments: &[Value]) -> Result<Value, Error> {
        if method != "update" {
            return Err(ErrorKind::UnknownMethod.into());
        }
        self.add(entries(state, &argument(state, method, arguments)?)?)
    }
}
