//! Lists and maps that a template fills in a loop, with `append`, `extend` or `update`. The engine's own never change.

use std::sync::{Arc, Mutex};

use indexmap::IndexMap;
use minijinja::value::{Enumerator, Object, ObjectRepr, ValueKind, from_args};
use minijinja::{Error, ErrorKind, State, Value};

use super::filters::{entries, is_list, items, paid};
use super::lock;

pub const FILTER: &str = "_growing";
pub const METHODS: [&str; 3] = ["append", "extend", "update"];

#[derive(Debug)]
struct List(Mutex<Vec<Value>>);

#[derive(Debug)]
struct Map(Mutex<IndexMap<Value, Value>>);

pub fn make(state: &State, value: Value) -> Result<Value, Error> {
    Ok(match value.kind() {
        ValueKind::Map => Value::from_object(Map(entries(state, &value)?.into())),
        _ if is_list(&value) => Value::from_object(List(items(state, &value)?.into())),
        _ => value,
    })
}

/// A copy, so that nothing comes to hold itself.
fn argument(state: &State, arguments: &[Value]) -> Result<Value, Error> {
    let (argument,): (&Value,) = from_args(arguments)?;
    paid(state, argument)
}

impl Object for List {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Seq
    }

    fn get_value(self: &Arc<Self>, index: &Value) -> Option<Value> {
        lock(&self.0).get(index.as_usize()?).cloned()
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Seq(lock(&self.0).len())
    }

    fn call_method(self: &Arc<Self>, state: &mut State, method: &str, arguments: &[Value]) -> Result<Value, Error> {
        let added = match method {
            "append" => vec![argument(state, arguments)?],
            "extend" => items(state, &argument(state, arguments)?)?,
            _ => return Err(ErrorKind::UnknownMethod.into()),
        };
        lock(&self.0).extend(added);
        Ok(().into())
    }
}

impl Object for Map {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        lock(&self.0).get(key).cloned()
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        // One key at a time, so that `length` in a loop does not copy them all.
        let (map, length) = (self.clone(), lock(&self.0).len());
        let key = move |index| lock(&map.0).get_index(index).map_or(Value::UNDEFINED, |(key, _)| key.clone());
        Enumerator::Iter(Box::new((0..length).map(key)))
    }

    fn call_method(self: &Arc<Self>, state: &mut State, method: &str, arguments: &[Value]) -> Result<Value, Error> {
        if method != "update" {
            return Err(ErrorKind::UnknownMethod.into());
        }
        let added = entries(state, &argument(state, arguments)?)?;
        lock(&self.0).extend(added);
        Ok(().into())
    }
}
