//! The functions of Go templates, and CoreDNS's `parseInt`.

use std::mem::discriminant;
use std::ops::RangeInclusive;

use super::printf::printf;
use crate::common::expression::cursor::parse_prefixed;
use crate::common::expression::{Computed, Value};
use crate::common::flaw::Flaw;

pub type Function = fn(&[Value<'_>]) -> Computed<'static>;

/// The function, if it takes `count` arguments.
pub fn find(name: &str, count: usize) -> Result<Function, Flaw> {
    const MANY: usize = 64;
    let (takes, function): (RangeInclusive<usize>, Function) = match name {
        "not" => (1..=1, |values| Ok(Value::Bool(!is_true(&values[0])))),
        "len" => (1..=1, |values| Ok(Value::Int(values[0].length()? as i64))),
        "eq" => (2..=usize::MAX, |values| equals(values).map(Value::Bool)),
        "ne" => (2..=2, |values| Ok(Value::Bool(!equals(values)?))),
        "lt" => (2..=2, |values| Ok(Value::Bool(values[0].order(&values[1])?.is_lt()))),
        "le" => (2..=2, |values| Ok(Value::Bool(values[0].order(&values[1])?.is_le()))),
        "gt" => (2..=2, |values| Ok(Value::Bool(values[0].order(&values[1])?.is_gt()))),
        "ge" => (2..=2, |values| Ok(Value::Bool(values[0].order(&values[1])?.is_ge()))),
        "slice" => (1..=3, slice),
        "print" => (0..=MANY, print),
        "println" => (0..=MANY, |values| {
            Value::bounded(values.iter().map(Value::to_string).collect::<Vec<_>>().join(" ") + "\n")
        }),
        "printf" => (1..=MANY, |values| Value::bounded(printf(values[0].as_text()?, &values[1..])?)),
        "parseInt" => (3..=3, |values| parse_int(values[0].as_text()?, values[1].as_int()?, values[2].as_int()?)),
        "and" | "or" | "index" => return Err(format!("`{name}` cannot take {count} argument(s)").into()),
        "break" | "continue" | "define" | "block" | "template" | "call" | "html" | "js" | "urlquery" => {
            return Err(Flaw::unsupported(&format!("`{name}`")));
        }
        _ => return Err(format!("there is no function `{name}`").into()),
    };
    if takes.contains(&count) { Ok(function) } else { Err(format!("`{name}` cannot take {count} argument(s)").into()) }
}

pub fn is_true(value: &Value<'_>) -> bool {
    !matches!(value, Value::Nil | Value::Bool(false) | Value::Int(0))
        && (matches!(value, Value::Bool(_) | Value::Int(_)) || value.length() != Ok(0))
}

/// Whether the first value equals any other.
fn equals(values: &[Value<'_>]) -> Result<bool, String> {
    let first = &values[0];
    for other in &values[1..] {
        if first == other {
            return Ok(true);
        }
        if discriminant(first) != discriminant(other) && *first != Value::Nil && *other != Value::Nil {
            return Err(format!("`{first}` and `{other}` are of different types"));
        }
    }
    Ok(false)
}

fn slice(values: &[Value<'_>]) -> Computed<'static> {
    let bound = |at: usize, default| values.get(at).map_or(Ok(default), |bound| bound.as_int().map(|n| n as usize));
    values[0].slice(bound(1, 0)?..bound(2, values[0].length()?)?)
}

/// A space goes between two values if neither is a string.
fn print(values: &[Value<'_>]) -> Computed<'static> {
    let (mut out, mut after_text) = (String::new(), true);
    for value in values {
        let is_text = matches!(value, Value::Text(_));
        out.extend((!is_text && !after_text).then_some(' '));
        out.push_str(&value.to_string());
        after_text = is_text;
    }
    Value::bounded(out)
}

/// Go's `strconv.ParseUint`, up to 2^63.
fn parse_int(text: &str, base: i64, bits: i64) -> Computed<'static> {
    let number = match base {
        _ if text.contains(['+', '-']) => None,
        0 => parse_prefixed(text, 8).ok(),
        2..=36 => i64::from_str_radix(text, base as u32).ok(),
        _ => None,
    };
    let fits = |number: &i64| bits == 0 || bits == 64 || (1..64).contains(&bits) && number >> bits == 0;
    number.filter(fits).map(Value::Int).ok_or_else(|| format!("`{text}` is no number of {bits} bits in base {base}"))
}
