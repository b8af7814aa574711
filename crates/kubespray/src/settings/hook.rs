//! Corefile text that the user wrote.

use std::ops::Range;
use std::sync::Arc;

use doorstep_corefile::{Diagnostic, Source, Span, outline};

use super::field::Field;
use super::reader::Origin;
use crate::data::Kind;
use crate::place;

/// One directive or option, with the comments above it. Its braces and quotes pair up.
#[derive(Clone, Debug)]
pub struct Fragment {
    /// None for comments at the end of a hook.
    pub words: Vec<String>,
    /// The whole hook, and the lines of it that this is.
    pub hook: Arc<str>,
    pub lines: Range<usize>,
    /// Where its first word is in the hook.
    name: Range<usize>,
    pub origin: Origin,
}

impl Fragment {
    pub fn is(&self, directive: &str) -> bool {
        self.words.first().is_some_and(|name| name == directive)
    }

    pub fn same_as(&self, other: &Fragment) -> bool {
        Arc::ptr_eq(&self.hook, &other.hook) && self.lines == other.lines
    }

    /// Where the user wrote its first word.
    pub fn place(&self) -> Origin {
        Origin { span: place::locate(&self.origin.span, &self.hook, self.name.clone()), ..self.origin.clone() }
    }
}

fn split(text: &str, origin: Origin) -> Result<Vec<Fragment>, Diagnostic> {
    let hook: Arc<str> = text.trim_start_matches('\u{feff}').trim_end().into();
    let directives = outline(&Source::new("", &*hook))
        .map_err(|fault| Diagnostic { span: place::locate(&origin.span, &hook, fault.span.range()), ..fault })?;
    let fragment = |words, lines, name| Fragment { words, hook: hook.clone(), lines, name, origin: origin.clone() };
    let (mut fragments, mut start) = (Vec::new(), 0);
    for words in directives {
        let (Some(first), Some(last)) = (words.first(), words.last()) else { continue };
        let (name, last) = (first.span.range(), last.span.range().end);
        let end = hook[last..].find('\n').map_or(hook.len(), |length| last + length + 1);
        fragments.push(fragment(words.into_iter().map(|word| word.text).collect(), start..end, name));
        start = end;
    }
    fragments.extend((start < hook.len()).then(|| fragment(Vec::new(), start..hook.len(), 0..0)));
    Ok(fragments)
}

pub fn hook(field: &Field) -> Result<Vec<Fragment>, Diagnostic> {
    split(&field.text().map_err(|fault| fault.help("write it as a block of text, after `|`"))?, field.origin())
}

/// The one directive that the value gives the arguments of.
pub fn arguments_of(directive: &str, field: &Field) -> Result<Fragment, Diagnostic> {
    one(&format!("{directive} {}", field.text()?), field.origin())
}

/// A line of a `forward` block for each entry of a map.
pub fn options(field: &Field) -> Result<Vec<Fragment>, Diagnostic> {
    let option = |(name, value): &(Field, Field)| {
        let (key, end) = (&name.node.span, &value.node.span);
        let adjoin = Arc::ptr_eq(key.source(), end.source()) && key.range().end <= end.range().end;
        let span = if adjoin { Span::new(key.source(), key.range().start..end.range().end) } else { key.clone() };
        let value = if matches!(value.node.kind, Kind::Null) { String::new() } else { value.text()? };
        one(&format!("{} {value}", name.text()?), Origin { span, ..name.origin() })
    };
    field.entries()?.iter().map(option).collect()
}

fn one(text: &str, origin: Origin) -> Result<Fragment, Diagnostic> {
    let fault = origin.span.error("expected one line").help("give each line an entry of its own");
    split(text, origin)?.try_into().map(|[only]: [Fragment; 1]| only).map_err(|_| fault)
}
