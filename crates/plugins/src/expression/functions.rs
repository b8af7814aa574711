//! The functions and operators of expressions.

use doorstep_server::{Request, Transport};

use super::Kind::{self, Bool, Int, List, Text, Unknown};
use super::{Computed, Value, parse_address, parse_network};
use crate::records::class_name;

pub type Fact = fn(&Request) -> Value<'static>;

/// Arguments that were not given are nil.
pub type Function = fn(&[Value<'_>; 3]) -> Computed<'static>;

/// What the query tells, by the name of the function that asks.
pub fn fact(name: &str) -> Option<(Kind, Fact)> {
    Some(match name {
        "bufsize" => (Int, |request| {
            Value::Int(if request.transport == Transport::Tcp { 65_535 } else { request.query.udp_size() as i64 })
        }),
        "class" => (Text, |request| {
            let class = request.query.question.class;
            class_name(class).map_or_else(|| Value::text(class.to_string()), Value::text)
        }),
        "client_ip" => (Text, |request| Value::text(request.client.ip().to_string())),
        "do" => (Bool, |request| Value::Bool(request.query.dnssec_ok())),
        "id" => (Int, |request| Value::Int(request.query.id().into())),
        "name" => (Text, |request| {
            let mut text = String::with_capacity(request.name().as_wire().len());
            request.name().write_text(&mut text);
            Value::text(text)
        }),
        // Other opcodes are turned away before a block is chosen.
        "opcode" => (Int, |_| Value::Int(0)),
        "port" => (Text, |request| Value::text(request.client.port().to_string())),
        "proto" => (Text, |request| Value::text(request.transport.name())),
        "server_ip" => (Text, |request| Value::text(request.local.ip().to_string())),
        "server_port" => (Text, |request| Value::text(request.local.port().to_string())),
        "size" => (Int, |request| Value::Int(request.query.received_len() as i64)),
        "type" => (Text, |request| {
            request.rtype().to_mnemonic_str().map_or_else(|| Value::text(request.rtype().to_string()), Value::text)
        }),
        _ => return None,
    })
}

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
        "split" => (&[Text, Text], List, |[text, separator, _]| {
            let separator = separator.as_text()?;
            let parts = text.as_text()?.split(separator).filter(|part| !(part.is_empty() && separator.is_empty()));
            Ok(Value::list(parts.map(Value::text)))
        }),
        "join" => (&[List, Text], Text, |[list, separator, _]| {
            let parts = list.as_list()?.iter().map(Value::as_text).collect::<Result<Vec<_>, _>>()?;
            Value::room_for(parts.len() * separator.length()?)?;
            Value::bounded(parts.join(separator.as_text()?))
        }),
        _ => return None,
    })
}

/// An operator whose two sides may be of any kind needs the same kind on both.
pub fn operator(symbol: &str) -> Option<Signature> {
    const ALIKE: &[Kind] = &[Unknown, Unknown];
    Some(match symbol {
        "==" => (ALIKE, Bool, |[a, b, _]| Ok(Value::Bool(a == b))),
        "!=" => (ALIKE, Bool, |[a, b, _]| Ok(Value::Bool(a != b))),
        "<" => (ALIKE, Bool, |[a, b, _]| Ok(Value::Bool(a.order(b)?.is_lt()))),
        "<=" => (ALIKE, Bool, |[a, b, _]| Ok(Value::Bool(a.order(b)?.is_le()))),
        ">" => (ALIKE, Bool, |[a, b, _]| Ok(Value::Bool(a.order(b)?.is_gt()))),
        ">=" => (ALIKE, Bool, |[a, b, _]| Ok(Value::Bool(a.order(b)?.is_ge()))),
        "in" => (&[Unknown, List], Bool, |[a, b, _]| Ok(Value::Bool(b.as_list()?.iter().any(|item| item == a)))),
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
        "[]" => (&[List, Int], Unknown, |[list, index, _]| {
            list.item(index.as_int()? + if index.as_int()? < 0 { list.length()? as i64 } else { 0 })
        }),
        _ => return None,
    })
}
