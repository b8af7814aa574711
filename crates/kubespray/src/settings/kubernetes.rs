//! Values that go into fields of objects, checked as the API server will check them.

use doorstep_corefile::{Diagnostic, Source};
use serde_json::Value;

use super::field::{Field, Written};
use super::reader::{Origin, Reader};
use crate::data::{Kind, scalar, yaml};

const UNITS: [&str; 16] = ["", "n", "u", "m", "k", "M", "G", "T", "P", "E", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];

#[derive(Clone, Debug, Default)]
pub struct Image {
    /// As in the manifest.
    pub reference: String,
    /// Digits and dots, such as `1.25.0`, if the tag or the version variable gives them.
    pub version: Option<String>,
    /// Where the tag or version was chosen.
    pub origin: Origin,
}

impl Image {
    pub(super) fn stock(reader: &mut Reader, [repository, tag, version]: [&'static str; 3]) -> Image {
        let (repository, tag) = (reader.required(repository, reference), reader.required(tag, reference));
        let named = || reader.peek(version, Field::text).as_deref().and_then(version_in);
        Image {
            reference: format!("{}:{}", repository.value, tag.value),
            version: version_in(&tag.value).or_else(named),
            origin: tag.origin,
        }
    }

    /// Nothing for empty text, so that `-e doorstep_image=` turns it off.
    pub(super) fn whole(field: &Field) -> Result<Option<Image>, Diagnostic> {
        if field.text()?.is_empty() {
            return Ok(None);
        }
        let Written { value: reference, origin } = reference(field)?;
        let name = reference.rsplit('/').next().unwrap_or_default();
        let Some((_, tag)) = name.split_once(':') else {
            return Err(origin.span.error("this image has no tag").help("add one, so that every node runs the same"));
        };
        Ok(Some(Image { version: version_in(tag), reference, origin }))
    }

    /// False if the version is not known.
    pub(crate) fn is_before(&self, version: [u32; 3]) -> bool {
        self.version.as_ref().is_some_and(|own| own.split('.').filter_map(|part| part.parse::<u32>().ok()).lt(version))
    }
}

fn reference(field: &Field) -> Result<Written, Diagnostic> {
    let allowed = |c: char| c.is_ascii_alphanumeric() || "._-/:@[]".contains(c);
    field.text_like("an image's name or tag", |text| !text.is_empty() && text.chars().all(allowed))
}

fn version_in(tag: &str) -> Option<String> {
    let digits =
        tag.trim_start_matches('v').split(|c: char| !c.is_ascii_digit() && c != '.').next()?.trim_end_matches('.');
    digits.contains('.').then(|| digits.to_owned())
}

/// Kubespray pastes such a value into YAML, so `"1"` is a number too.
fn pasted(field: &Field, expected: &str, valid: impl Fn(&str) -> bool) -> Result<Value, Diagnostic> {
    let unquoted = |text: &str| text.trim_matches(['"', '\'']).to_owned();
    let text = unquoted(&field.text_like(expected, |text| valid(&unquoted(text)))?.value);
    Ok(crate::data::Node::new(scalar::resolve(&text), &field.node.span).to_json())
}

pub fn quantity(field: &Field) -> Result<Value, Diagnostic> {
    let is_number =
        |text: &str| text.starts_with(|c: char| c.is_ascii_digit() || c == '.') && text.parse::<f64>().is_ok();
    let valid = |text: &str| UNITS.iter().filter_map(|unit| text.strip_suffix(unit)).any(is_number);
    pasted(field, "a quantity, such as 100m or 70Mi", valid)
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
