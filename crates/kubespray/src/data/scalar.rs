//! What an unquoted scalar means in YAML 1.1, as PyYAML reads it.

use super::Kind;

pub fn resolve(text: &str) -> Kind {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Kind::Null,
        "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => Kind::Bool(true),
        "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off" | "OFF" => Kind::Bool(false),
        _ => number(text).unwrap_or_else(|| Kind::Text(text.into())),
    }
}

fn number(text: &str) -> Option<Kind> {
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    if !unsigned.starts_with(|c: char| c.is_ascii_digit() || c == '.') {
        return None;
    }
    let sign = if text.starts_with('-') { -1 } else { 1 };
    let digits = unsigned.replace('_', "");
    let Some((_, fraction)) = digits.split_once('.') else { return Some(Kind::Integer(sign * integer(&digits)?)) };
    // An exponent needs its sign: `1.0e3` is text.
    let exponent = fraction.split_once(['e', 'E']).map(|(_, exponent)| exponent);
    let value = digits.parse::<f64>().ok().filter(|_| exponent.is_none_or(|text| text.starts_with(['-', '+'])))?;
    Some(Kind::Float(sign as f64 * value))
}

fn integer(digits: &str) -> Option<i64> {
    if digits.contains(['-', '+']) {
        return None;
    }
    match digits.as_bytes() {
        [b'0', b'x', ..] => i64::from_str_radix(&digits[2..], 16).ok(),
        [b'0', b'b', ..] => i64::from_str_radix(&digits[2..], 2).ok(),
        [b'0', ..] => i64::from_str_radix(digits, 8).ok(),
        _ => {
            // Base 60: `1:30` is 90.
            let mut parts = digits.split(':');
            let first = parts.next()?.parse::<i64>().ok()?;
            parts.try_fold(first, |sum, part| {
                sum.checked_mul(60)?.checked_add(part.parse().ok().filter(|value| *value < 60 && part.len() <= 2)?)
            })
        }
    }
}
