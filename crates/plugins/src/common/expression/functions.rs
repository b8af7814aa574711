//! The functions and operators of expressions.

use super::Kind::{self, Bool, Collection, Int, Text, Unknown};
use super::{Computed, Value, parse_address, parse_network};

/// Arguments that were not given are nil.
pub type Function = fn(&[Value<'_>; 3]) -> Computed<'static>;

/// The kinds that it takes, the kind that it gives, and what it does.
pub type Signature = (&'static [Kind], Kind, Function);

pub fn function(name: &str) -> Option<Signature> {
    Some(match name {
        "incidr" => (&[Text, Text], Bool, |[address, network, _]| {
            Ok(Value::Bool(parse_network(network.as_text()?)?.contains(&parse_address(address.as_text()?)?)))
        }),
        "len" => (&[Unknown], Int, |[value, ..]| Ok(Value::Int(value.length()? as i64))),
        "int" => (&[Unknown], Int, |[value, ..]| {
            value.to_string().parse().map(Value::Int).map_err(|_| value.is_not("an integer"))
        }),
        "string" => (&[Unknown], Text, |[value, ..]| Value::bounded(value.to_string())),
        "lower" => (&[Text], Text, |[text, ..]| Ok(Value::text(text.as_text()?.to_ascii_lowercase()))),
        "upper" => (&[Text], Text, |[text, ..]| Ok(Value::text(text.as_text()?.to_ascii_uppercase()))),
        "hasPrefix" => return operator("startsWith"),
        "hasSuffix" => return operator("endsWith"),
        "trimPrefix" => (&[Text, Text], Text, |[text, prefix, _]| {
            Ok(Value::text(text.as_text()?.strip_prefix(prefix.as_text()?).unwrap_or(text.as_text()?).to_owned()))
        }),
        "trimSuffix" => (&[Text, Text], Text, |[text, suffix, _]| {
            Ok(Value::text(text.as_text()?.strip_suffix(suffix.as_text()?).unwrap_or(text.as_text()?).to_owned()))
        }),
        "replace" => (&[Text, Text, Text], Text, |[text, old, new]| {
            let (text, old, new) = (text.as_text()?, old.as_text()?, new.as_text()?);
            Value::room_for(text.len() + text.matches(old).count() * new.len())?;
            Ok(Value::text(text.replace(old, new)))
        }),
        "split" => (&[Text, Text], Collection, |[text, separator, _]| {
            let separator = separator.as_text()?;
            let parts = text.as_text()?.split(separator).filter(|part| !(part.is_empty() && separator.is_empty()));
            Ok(Value::list(parts.map(Value::text)))
        }),
        "join" => (&[Collection, Text], Text, |[list, separator, _]| {
            let parts = list.as_list()?.iter().map(Value::as_text).collect::<Result<Vec<_>, _>>()?;
            Value::room_for(parts.len() * separator.length()?)?;
            Value::bounded(parts.join(separator.as_text()?))
        }),
        _ => return None,
    })
}

/// Any kind, but the same on both sides.
pub const ALIKE: &[Kind] = &[Unknown, Unknown];

pub fn operator(symbol: &str) -> Option<Signature> {
    Some(match symbol {
        "==" => (ALIKE, Bool, |[a, b, _]| Ok(Value::Bool(a == b))),
        "!=" => (ALIKE, Bool, |[a, b, _]| Ok(Value::Bool(a != b))),
        "<" => (ALIKE, Bool, |[a, b, _]| Ok(Value::Bool(a.order(b)?.is_lt()))),
        "<=" => (ALIKE, Bool, |[a, b, _]| Ok(Value::Bool(a.order(b)?.is_le()))),
        ">" => (ALIKE, Bool, |[a, b, _]| Ok(Value::Bool(a.order(b)?.is_gt()))),
        ">=" => (ALIKE, Bool, |[a, b, _]| Ok(Value::Bool(a.order(b)?.is_ge()))),
        "in" => (&[Unknown, Collection], Bool, |[a, b, _]| match b {
            Value::Map(_) => Ok(Value::Bool(b.entry(a.as_text()?).is_some())),
            _ => Ok(Value::Bool(b.as_list()?.iter().any(|item| item == a))),
        }),
        "in .." => (&[Int, Int, Int], Bool, |[a, least, most]| {
            Ok(Value::Bool((least.as_int()?..=most.as_int()?).contains(&a.as_int()?)))
        }),
        "??" => (ALIKE, Unknown, |[a, b, _]| Ok(if *a == Value::Nil { b } else { a }.clone().into_owned())),
        "contains" => (&[Text, Text], Bool, |[a, b, _]| Ok(Value::Bool(a.as_text()?.contains(b.as_text()?)))),
        "startsWith" => (&[Text, Text], Bool, |[a, b, _]| Ok(Value::Bool(a.as_text()?.starts_with(b.as_text()?)))),
        "endsWith" => (&[Text, Text], Bool, |[a, b, _]| Ok(Value::Bool(a.as_text()?.ends_with(b.as_text()?)))),
        "+" => (ALIKE, Unknown, |[a, b, _]| match a {
            Value::Int(a) => Ok(Value::Int(a.wrapping_add(b.as_int()?))),
            _ => Value::bounded([a.as_text()?, b.as_text()?].concat()),
        }),
        "-" => (&[Int, Int], Int, |[a, b, _]| Ok(Value::Int(a.as_int()?.wrapping_sub(b.as_int()?)))),
        "*" => (&[Int, Int], Int, |[a, b, _]| Ok(Value::Int(a.as_int()?.wrapping_mul(b.as_int()?)))),
        "%" => (&[Int, Int], Int, |[a, b, _]| {
            Ok(Value::Int(a.as_int()?.checked_rem(b.as_int()?).ok_or("a number is divided by zero")?))
        }),
        "[]" => (&[Collection, Unknown], Unknown, |[of, key, _]| match of {
            Value::Map(_) => Ok(of.entry(key.as_text()?).unwrap_or(Value::Nil)),
            _ => of.item(key.as_int()? + if key.as_int()? < 0 { of.length()? as i64 } else { 0 }),
        }),
        "[:]" => (&[Unknown, Int, Int], Unknown, |[of, from, to]| {
            let length = of.length()? as i64;
            let place = |at: i64| if at < 0 { at + length } else { at }.clamp(0, length) as usize;
            let end = place(to.as_int()?);
            of.slice(place(from.as_int()?).min(end)..end)
        }),
        _ => return None,
    })
}
