//! Objects as a YAML stream that readers of YAML 1.1 and 1.2 take alike.

use serde_json::Value;

use super::Object;

/// Words that some reader takes for a boolean or for null.
const RESERVED: [&str; 9] = ["y", "n", "yes", "no", "on", "off", "true", "false", "null"];

pub fn to_yaml<'a>(objects: impl IntoIterator<Item = &'a Object>) -> String {
    let mut text = String::new();
    for object in objects {
        text.push_str("---");
        write(&mut text, &object.json, 0, false);
        text.push('\n');
    }
    text
}

/// Writes `value` after a `key:` or, if `after_dash`, a `-`.
fn write(text: &mut String, value: &Value, indent: usize, after_dash: bool) {
    let start = |text: &mut String, index: usize| {
        if index == 0 && after_dash { text.push(' ') } else { text.extend(["\n", &" ".repeat(indent)]) }
    };
    match value {
        Value::Object(map) if map.values().any(|value| !value.is_null()) => {
            for (index, (key, value)) in map.iter().filter(|(_, value)| !value.is_null()).enumerate() {
                start(text, index);
                text.extend([&scalar(key), ":"]);
                write(text, value, indent + 2, false);
            }
        }
        Value::Object(_) => text.push_str(" {}"),
        Value::Array(items) if !items.is_empty() => {
            for (index, item) in items.iter().enumerate() {
                start(text, index);
                text.push('-');
                write(text, item, indent + 2, true);
            }
        }
        Value::String(lines) if suits_a_block(lines) => {
            text.push_str(" |");
            for line in lines.lines() {
                text.extend(["\n", &" ".repeat(if line.is_empty() { 0 } else { indent }), line]);
            }
        }
        Value::String(string) => text.extend([" ", &scalar(string)]),
        other => text.extend([" ", &other.to_string()]),
    }
}

fn needs_escape(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

fn suits_a_block(text: &str) -> bool {
    text.ends_with('\n')
        && !text.ends_with("\n\n")
        && !text.starts_with(char::is_whitespace)
        && !text.contains(|c| needs_escape(c) && c != '\n' && c != '\t')
}

fn scalar(text: &str) -> String {
    let is_plain = text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '/')
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_./:".contains(c))
        && !text.ends_with(':')
        && !RESERVED.iter().any(|word| word.eq_ignore_ascii_case(text));
    if is_plain {
        return text.into();
    }
    let escape = |c: char| if needs_escape(c) { format!("\\u{:04x}", u32::from(c)) } else { c.into() };
    Value::from(text).to_string().chars().map(escape).collect()
}
