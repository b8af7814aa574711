//! Values that go into fields of objects, checked as the API server will check them.

use doorstep_corefile::{Diagnostic, Source};
use serde_json::Value;

use super::field::{Field, Written};
use crate::data::{Kind, scalar, yaml};

/// Kubespray pastes such a value into YAML, so `"1"` is a number too.
pub fn pasted(field: &Field, expected: &str, valid: impl Fn(&str) -> bool) -> Result<Value, Diagnostic> {
    let unquoted = |text: &str| text.trim_matches(['"', '\'']).to_owned();
    let text = unquoted(&field.text_like(expected, |text| valid(&unquoted(text)))?.value);
    Ok(crate::data::Node::new(scalar::resolve(&text), &field.node.span).to_json())
}

fn number_or_percentage(field: &Field, least: u32) -> Result<Value, Diagnostic> {
    pasted(field, &format!("a number or a percentage, from {least}"), |text| match text.strip_suffix('%') {
        Some(percent) => percent.parse().is_ok_and(|percent| (least..=100).contains(&percent)),
        None => text.parse().is_ok_and(|number| (least..=i32::MAX as u32).contains(&number)),
    })
}

pub fn budget(field: &Field) -> Result<Value, Diagnostic> {
    number_or_percentage(field, 0)
}

pub fn batch(field: &Field) -> Result<Value, Diagnostic> {
    number_or_percentage(field, 1)
}

/// A map of labels, or YAML text that spells one.
pub fn labels(field: &Field) -> Result<Value, Diagnostic> {
    let node = match &field.node.kind {
        Kind::Text(text) => yaml::parse(&Source::new("", &**text), Some(&field.node.span))?,
        _ => field.node.clone(),
    };
    if matches!(node.kind, Kind::Null) {
        return Ok(Value::Null);
    }
    let fits = |text: &str, marks: &str| text.chars().all(|c| c.is_ascii_alphanumeric() || marks.contains(c));
    let field = field.at(&node);
    let label = |(key, value): &(Field, Field)| {
        let key = key.text_like("a label's name", |text| !text.is_empty() && fits(text, "-_./"))?.value;
        match &value.node.kind {
            Kind::Text(text) if fits(text, "-_.") && text.len() <= 63 => Ok((key, Value::from(&**text))),
            Kind::Null => Ok((key, Value::from(""))),
            _ => Err(value.node.mismatch("a label's value").help("put quotes around a number, true or false")),
        }
    };
    field.entries()?.iter().map(label).collect()
}

pub fn map(field: &Field) -> Result<Value, Diagnostic> {
    field.entries().map(|_| field.node.to_json())
}

pub fn maps(field: &Field) -> Result<Vec<Value>, Diagnostic> {
    field.list(map)
}

/// An object's name, or the end of one.
pub fn name(field: &Field) -> Result<Written, Diagnostic> {
    let allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
    field.text_like("lower-case letters, digits and `-`", |text| text.chars().all(allowed) && !text.ends_with('-'))
}
