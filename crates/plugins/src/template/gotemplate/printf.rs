//! Go's `fmt.Sprintf`, for strings and integers.

use crate::expression::{MAX_TEXT, Value};

pub fn printf(format: &str, values: &[Value<'_>]) -> Result<String, String> {
    let (mut out, mut rest, mut values) = (String::new(), format, values.iter());
    while let Some((plain, directive)) = rest.split_once('%') {
        out.push_str(plain);
        let at_verb = directive.trim_start_matches(|c: char| c.is_ascii_digit() || c == '-' || c == '.');
        let verb = at_verb.chars().next().ok_or("the format of `printf` ends with `%`")?;
        rest = &at_verb[verb.len_utf8()..];
        if verb == '%' {
            out.push('%');
        } else {
            let value = values.next().ok_or("`printf` has too few arguments")?;
            out.push_str(&field(&directive[..directive.len() - at_verb.len()], verb, value)?);
        }
    }
    if values.next().is_some() { Err("`printf` has too many arguments".to_owned()) } else { Ok(out + rest) }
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
        "" => [&padding(" "), sign, &text].concat(),
        _ => [sign, &padding("0"), &text].concat(),
    })
}
