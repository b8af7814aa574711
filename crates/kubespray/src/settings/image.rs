//! The images that the objects name.

use doorstep_corefile::Diagnostic;

use super::field::{Field, Written};
use super::reader::{Origin, Reader};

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
        if field.node.is_blank() {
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
