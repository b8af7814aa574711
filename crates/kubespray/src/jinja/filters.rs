//! Ansible's filters for lists, maps and truth.

use indexmap::{IndexMap, IndexSet};
use minijinja::value::{Kwargs, Rest, ValueKind, ValueOrKwargs, from_args};
use minijinja::{Environment, Error, ErrorKind, State, Value};

use super::convert::{sound, to_node, to_value};
use super::invalid;
use crate::data::NODE_SIZE;

pub fn add(environment: &mut Environment<'static>) {
    environment.add_filter("bool", |value: Value| {
        defined(value)
            .map(|value| ["true", "yes", "on", "1", "1.0"].contains(&value.to_string().to_lowercase().as_str()))
    });
    environment.add_filter("mandatory", |value: Value, _message: Option<Value>| defined(value));
    environment.add_filter("ternary", |test: Value, yes: Value, no: Value, null: Option<Value>| {
        defined(test).map(|test| null.filter(|_| test.is_none()).unwrap_or(if test.is_true() { yes } else { no }))
    });
    environment.add_filter("extract", extract);
    environment.add_filter("combine", combine);
    environment.add_filter("flatten", flatten);
    environment.add_filter("dict2items", |state: &State, map: Value, options: Kwargs| {
        let names = item_names(&options)?;
        let item = |(key, value)| Value::from_pairs(names.iter().cloned().zip([key, value]));
        Ok::<Value, Error>(entries(state, &map)?.into_iter().map(item).collect())
    });
    environment.add_filter("items2dict", |state: &State, list: Value, options: Kwargs| {
        let [key, value] = item_names(&options)?;
        let pair = |item: &Value| Ok((defined(item.get_item(&key)?)?, defined(item.get_item(&value)?)?));
        items(state, &list)?.iter().map(pair).collect::<Result<Vec<_>, Error>>().map(Value::from_pairs)
    });
    environment.add_filter("product", |state: &State, first: Value, second: Value| {
        let (first, second) = (items(state, &first)?, items(state, &second)?);
        state.consume_fuel((first.len() * second.len()) as u64)?;
        let pairs = first.iter().flat_map(|one| second.iter().map(move |other| Value::from_iter([one, other])));
        Ok::<Value, Error>(pairs.collect())
    });
    environment.add_filter("union", |state: &State, first: Value, second: Value| {
        Ok::<Value, Error>((&set(state, &first)? | &set(state, &second)?).into_iter().collect())
    });
    environment.add_filter("intersect", |state: &State, first: Value, second: Value| {
        Ok::<Value, Error>((&set(state, &first)? & &set(state, &second)?).into_iter().collect())
    });
    environment.add_filter("difference", |state: &State, first: Value, second: Value| {
        Ok::<Value, Error>((&set(state, &first)? - &set(state, &second)?).into_iter().collect())
    });
    environment.add_filter("subelements", |state: &State, list: Value, key: Value| {
        let mut pairs = Vec::new();
        for item in items(state, &list)? {
            let parts = items(state, &item.get_item(&key)?)?;
            pairs.extend(parts.into_iter().map(|part| Value::from_iter([item.clone(), part])));
        }
        Ok::<_, Error>(pairs)
    });
    environment.add_test("truthy", |value: Value| defined(value).map(|value| value.is_true()));
    environment.add_test("falsy", |value: Value| defined(value).map(|value| !value.is_true()));
    // Whatever has a length and items, as in Python.
    environment.add_test("sequence", |value: Value| {
        is_list(&value) || matches!(value.kind(), ValueKind::String | ValueKind::Map)
    });
    environment
        .add_test("contains", |state: &mut State, list: Value, item: Value| state.perform_test("in", &[item, list]));
}

pub fn defined(value: Value) -> Result<Value, Error> {
    if value.is_undefined() { Err(ErrorKind::UndefinedError.into()) } else { sound(value) }
}

/// A copy of `value` that is within the limits and paid for, and so is safe to walk through.
pub fn paid(state: &State, value: &Value) -> Result<Value, Error> {
    let node = to_node(value)?;
    state.consume_fuel((node.size / NODE_SIZE) as u64)?;
    Ok(to_value(&node))
}

pub fn is_list(value: &Value) -> bool {
    matches!(value.kind(), ValueKind::Seq | ValueKind::Iterable)
}

pub fn items(state: &State, list: &Value) -> Result<Vec<Value>, Error> {
    defined(list.clone())?.try_iter()?.map(|item| state.consume_fuel(1).and_then(|()| sound(item))).collect()
}

fn set(state: &State, list: &Value) -> Result<IndexSet<Value>, Error> {
    Ok(paid(state, list)?.try_iter()?.collect())
}

pub fn entries(state: &State, map: &Value) -> Result<IndexMap<Value, Value>, Error> {
    if defined(map.clone())?.kind() != ValueKind::Map {
        return Err(invalid(format!("expected a map, found a {}", map.kind())));
    }
    items(state, map)?.into_iter().map(|key| Ok((key.clone(), map.get_item(&key)?))).collect()
}

fn item_names(options: &Kwargs) -> Result<[Value; 2], Error> {
    let name = |option, default: &str| options.get::<Option<Value>>(option).map(|name| name.unwrap_or(default.into()));
    let names = [name("key_name", "key")?, name("value_name", "value")?];
    options.assert_all_used().map(|()| names)
}

fn extract(state: &State, key: Value, container: Value, more: Option<Value>) -> Result<Value, Error> {
    let more = match more {
        Some(keys) if is_list(&keys) => items(state, &keys)?,
        one => Vec::from_iter(one),
    };
    [key].iter().chain(&more).try_fold(container, |value, key| sound(value.get_item(key)?))
}

fn combine(state: &State, arguments: Rest<ValueOrKwargs>) -> Result<Value, Error> {
    let arguments = arguments.into_values();
    let (maps, options): (&[Value], Kwargs) = from_args(&arguments)?;
    let recursive = options.get::<Option<bool>>("recursive")?.unwrap_or(false);
    options.assert_all_used()?;
    let mut flat = Vec::new();
    flatten_into(state, &paid(state, &maps.into())?, 1, &mut flat)?;
    flat.iter().try_fold(Value::from_pairs::<_, Value, Value>([]), |all, map| merge(state, &all, map, recursive))
}

fn merge(state: &State, weaker: &Value, stronger: &Value, recursive: bool) -> Result<Value, Error> {
    let mut merged = entries(state, weaker)?;
    for (key, value) in entries(state, stronger)? {
        let below =
            merged.get(&key).filter(|old| recursive && [old, &&value].iter().all(|map| map.kind() == ValueKind::Map));
        let value = below.map_or(Ok(value.clone()), |old| merge(state, old, &value, true))?;
        merged.insert(key, value);
    }
    Ok(Value::from_pairs(merged))
}

fn flatten(state: &State, list: Value, levels: Option<usize>, options: Kwargs) -> Result<Vec<Value>, Error> {
    let levels = levels.or(options.get("levels")?).unwrap_or(usize::MAX);
    options.assert_all_used()?;
    let mut flat = Vec::new();
    flatten_into(state, &paid(state, &list)?, levels, &mut flat).map(|()| flat)
}

fn flatten_into(state: &State, list: &Value, levels: usize, flat: &mut Vec<Value>) -> Result<(), Error> {
    for item in items(state, list)? {
        if is_list(&item) && levels > 0 {
            flatten_into(state, &item, levels - 1, flat)?;
        } else if !item.is_none() && !matches!(item.as_str(), Some("None" | "null")) {
            flat.push(item);
        }
    }
    Ok(())
}
