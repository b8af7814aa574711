//! Go's `fmt.Sprintf`, for strings and integers.

use crate::common::expression::{MAX_TEXT, Value};
use crate::common::flaw::Flaw;

const VERBS: &str = "%bdoqstvxX";

/// Splits what follows a `%` into its flags with width and precision, its verb, and the rest.
fn split_verb(text: &str) -> Result<(&str, char, &str), String> {
    let (layout, at_verb) = text.split_at(text.find(|c| !matches!(c, '0'..='9' | '-' | '.')).unwrap_or(text.len()));
    let verb = at_verb.chars().next().ok_or("the format of `printf` ends with `%`")?;
    Ok((layout, verb, &at_verb[verb.len_utf8()..]))
}

/// Refuses a format that could never be printed.
pub fn check(mut format: &str) -> Result<(), Flaw> {
    while let Some((_, after)) = format.split_once('%') {
        let verb;
        (_, verb, format) = split_verb(after)?;
        if !VERBS.contains(verb) {
            return Err(Flaw::unsupported(&format!("`%{verb}` in `printf`")));
        }
    }
    Ok(())
}

pub fn printf(mut format: &str, values: &[Value<'_>]) -> Result<String, String> {
    let (mut out, mut values) = (String::new(), values.iter());
    while let Some((plain, after)) = format.split_once('%') {
        out.push_str(plain);
        let (layout, verb);
        (layout, verb, format) = split_verb(after)?;
        match verb {
            '%' => out.push('%'),
            _ => out.push_str(&field(layout, verb, values.next().ok_or("`printf` has too few arguments")?)?),
        }
    }
    if values.next().is_some() { Err("`printf` has too many arguments".to_owned()) } else { Ok(out + format) }
}

/// `layout` is the flags, width and precision.
fn field(layout: &str, verb: char, value: &Value<'_>) -> Result<String, String> {
    let sizes = layout.trim_start_matches(['-', '0']);
    let flags = &layout[..layout.len() - sizes.len()];
    let size = |digits: &str| digits.parse().unwrap_or(0).min(MAX_TEXT);
    let (width, precision) = sizes.split_once('.').map_or((size(sizes), None), |(a, b)| (size(a), Some(size(b))));
    let (sign, mut text) = match (verb, value) {
        ('d' | 'v' | 'x' | 'X' | 'o' | 'b', Value::Int(number)) => {
            let digits = match (verb, number.unsigned_abs()) {
                ('x' | 'X', size) => format!("{size:x}"),
                ('o', size) => format!("{size:o}"),
                ('b', size) => format!("{size:b}"),
                (_, size) => size.to_string(),
            };
            let zeros = "0".repeat(precision.unwrap_or(0).saturating_sub(digits.len()));
            (if *number < 0 { "-" } else { "" }, zeros + &digits)
        }
        ('x' | 'X', Value::Text(text)) => ("", text.bytes().map(|byte| format!("{byte:02x}")).collect()),
        ('q', Value::Text(text)) => ("", format!("\"{}\"", text.replace('\\', r"\\").replace('"', "\\\""))),
        ('s', Value::Text(_) | Value::List(_)) | ('t', Value::Bool(_)) | ('v', _) => {
            ("", value.to_string().chars().take(precision.unwrap_or(usize::MAX)).collect())
        }
        _ => return Err(format!("`printf` cannot show `{value}` with `%{verb}`")),
    };
    if verb == 'X' {
        text.make_ascii_uppercase();
    }
    let padding = |filler: &str| filler.repeat(width.saturating_sub(sign.len() + text.chars().count()));
    Ok(match flags {
        _ if flags.contains('-') => [sign, &text, &padding(" ")].concat(),
        // A precision says how many zeros an integer has.
        _ if flags.is_empty() || precision.is_some() && matches!(value, Value::Int(_)) => {
            [&padding(" "), sign, &text].concat()
        }
        _ => [sign, &padding("0"), &text].concat(),
    })
}
