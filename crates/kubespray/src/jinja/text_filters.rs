//! Ansible's filters and tests for text, and the methods of Python's strings.

use std::cmp::Ordering;

use doorstep_corefile::Source;
use minijinja::value::{Kwargs, from_args};
use minijinja::{Environment, Error, State, Value, filters};

use super::convert::{to_node, to_value};
use super::filters::defined;
use super::invalid;
use crate::data::{NODE_SIZE, yaml};

pub fn add(environment: &mut Environment<'static>) {
    environment.add_filter("basename", |path: &str| path.rsplit('/').next().map(String::from));
    environment.add_filter("dirname", |path: &str| match path.rsplit_once('/') {
        Some(("", _)) => "/".to_owned(),
        parts => parts.map_or("", |(folder, _)| folder).to_owned(),
    });
    environment.add_filter("indent", indent);
    environment.add_filter("int", |state: &State, value: Value, default: Option<Value>, options: Kwargs| {
        let default = default.or(options.get("default")?).unwrap_or(0.into());
        let value = value.as_str().map_or(value.clone(), |text| text.trim().into());
        filters::int(state, &value, Some(default), None, options)
    });
    environment.add_filter("b64decode", |text: &str| {
        let bytes = data_encoding::BASE64_MIME.decode(text.as_bytes()).map_err(|error| invalid(error.to_string()));
        bytes.map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
    });
    environment.add_filter("to_json", |value: Value| to_node(&value).map(|node| node.to_json().to_string()));
    environment.add_filter("from_json", from_yaml);
    environment.add_filter("from_yaml", from_yaml);
    environment.add_test("version", version);
    environment.add_test("version_compare", version);
}

pub fn string(value: Value) -> Result<String, Error> {
    let node = to_node(&defined(value)?)?;
    node.as_scalar().ok_or_else(|| invalid(node.mismatch("text").message))
}

pub fn method(state: &mut State, value: &Value, name: &str, arguments: &[Value]) -> Result<Value, Error> {
    let part = || from_args::<(&str,)>(arguments).map(|(part,)| part);
    match (value.as_str(), name) {
        (Some(text), "removeprefix") => Ok(text.strip_prefix(part()?).unwrap_or(text).into()),
        (Some(text), "removesuffix") => Ok(text.strip_suffix(part()?).unwrap_or(text).into()),
        (Some(text), "rsplit") => {
            let (separator, most): (&str, Option<usize>) = from_args(arguments)?;
            let parts: Vec<&str> = text.rsplitn(most.unwrap_or(text.len()).saturating_add(1), separator).collect();
            state.consume_fuel(parts.len() as u64)?;
            Ok(parts.into_iter().rev().collect())
        }
        _ => minijinja_contrib::pycompat::unknown_method_callback(state, value, name, arguments),
    }
}

/// The engine's own drops the last line break, which would join a hook to what follows it.
fn indent(
    state: &State,
    text: Value,
    width: Option<usize>,
    first: Option<bool>,
    options: Kwargs,
) -> Result<String, Error> {
    let (text, width) = (string(text)?, width.or(options.get("width")?).unwrap_or(4));
    let first = first.or(options.get("first")?).unwrap_or(false);
    options.assert_all_used()?;
    state.consume_fuel((width.saturating_mul(text.lines().count() + 1) / NODE_SIZE).min(u32::MAX as usize) as u64)?;
    let is_indented = |index, line: &str| if index == 0 { first } else { line != "\n" };
    let lines = text.split_inclusive('\n').enumerate();
    Ok(lines.map(|(index, line)| " ".repeat(if is_indented(index, line) { width } else { 0 }) + line).collect())
}

fn from_yaml(state: &State, value: Value) -> Result<Value, Error> {
    let Some(text) = value.as_str() else { return defined(value) };
    let node = yaml::parse(&Source::new("", text), None).map_err(|fault| invalid(fault.message))?;
    state.consume_fuel((node.size / NODE_SIZE) as u64)?;
    Ok(to_value(&node))
}

/// Compares runs of digits as numbers and the rest as text, like Python's `LooseVersion`.
fn version(first: Value, second: Value, operator: Option<&str>, options: Kwargs) -> Result<bool, Error> {
    let operator = operator.or(options.get("operator")?).unwrap_or("==");
    // The stricter kinds order versions of digits and dots alike.
    let is_strict = options.get::<Option<bool>>("strict")?.unwrap_or(false)
        | options.get::<Option<&str>>("version_type")?.is_some_and(|kind| kind != "loose");
    options.assert_all_used()?;
    let (first, second) = (string(first)?, string(second)?);
    let parts = |text: &str| -> Vec<Result<u64, String>> {
        let runs =
            text.as_bytes().chunk_by(|a, b| (a.is_ascii_digit(), *a == b'.') == (b.is_ascii_digit(), *b == b'.'));
        let runs = runs.filter(|run| run[0] != b'.').map(String::from_utf8_lossy);
        runs.map(|run| run.parse().map_err(|_| run.into_owned())).collect()
    };
    let (left, right) = (parts(&first), parts(&second));
    let is_plain = left.len() == right.len() && left.iter().chain(&right).all(Result::is_ok);
    let is_mixed = left.iter().zip(&right).find(|(a, b)| a != b).is_some_and(|(a, b)| a.is_ok() != b.is_ok());
    if is_mixed || is_strict && !is_plain {
        return Err(invalid(format!("the versions `{first}` and `{second}` cannot be compared")));
    }
    let holds = match operator {
        "<" | "lt" => Ordering::is_lt,
        "<=" | "le" => Ordering::is_le,
        ">" | "gt" => Ordering::is_gt,
        ">=" | "ge" => Ordering::is_ge,
        "==" | "=" | "eq" => Ordering::is_eq,
        "!=" | "<>" | "ne" => Ordering::is_ne,
        other => return Err(invalid(format!("`{other}` is no comparison"))),
    };
    Ok(holds(left.cmp(&right)))
}
