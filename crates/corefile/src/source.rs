//! Named text, and places in it.

use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::{fmt, io};

use crate::diagnostic::printable;
use crate::{Diagnostic, Environment, Severity};

/// The text of one file.
#[derive(Clone)]
pub struct Source {
    name: String,
    text: String,
    line_starts: OnceLock<Vec<usize>>,
}

impl Source {
    /// `name` is shown in messages, and is the path from which relative imports start.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Arc<Source> {
        Arc::new(Source { name: name.into(), text: text.into(), line_starts: OnceLock::new() })
    }

    /// Reads a file. As in CoreDNS, bytes that are not UTF-8 become U+FFFD, so they do no harm in a comment.
    pub fn read(path: &Path, environment: &dyn Environment) -> io::Result<Arc<Source>> {
        Ok(Source::new(path.to_string_lossy(), String::from_utf8_lossy(&environment.read(path)?)))
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// Where `part` stands, which must be a slice of [`Source::text`].
    pub fn span_of(self: &Arc<Self>, part: &str) -> Span {
        let start = part.as_ptr().addr() - self.text.as_ptr().addr();
        Span::new(self, start..start + part.len())
    }

    /// All of the text but a byte order mark.
    pub(crate) fn content(self: &Arc<Self>) -> Span {
        Span::new(self, self.content_start()..self.text.len())
    }

    fn content_start(&self) -> usize {
        if self.text.starts_with('\u{feff}') { '\u{feff}'.len_utf8() } else { 0 }
    }

    fn line_starts(&self) -> &[usize] {
        self.line_starts.get_or_init(|| {
            let later = self.text.match_indices('\n').map(|(at, _)| at + 1);
            std::iter::once(self.content_start()).chain(later).collect()
        })
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Source({:?}, {} bytes)", self.name, self.text.len())
    }
}

/// A range of bytes in a [`Source`]. Two spans are equal if they mark the same bytes of files with the same name.
#[derive(Clone)]
pub struct Span {
    source: Arc<Source>,
    range: Range<usize>,
    // What the parser saw here. These travel with the span so that a `Word` stays plain data that anyone can make.
    pub(crate) has_unset_variable: bool,
    pub(crate) line_has_closing_brace: bool,
}

impl Span {
    /// A range that leaves the text or splits a character is moved to the nearest one that does not.
    pub fn new(source: &Arc<Source>, range: Range<usize>) -> Span {
        let start = source.text.floor_char_boundary(range.start).max(source.content_start());
        let end = source.text.ceil_char_boundary(range.end).max(start);
        Span { source: source.clone(), range: start..end, has_unset_variable: false, line_has_closing_brace: false }
    }

    pub fn source(&self) -> &Arc<Source> {
        &self.source
    }

    pub fn range(&self) -> Range<usize> {
        self.range.clone()
    }

    /// The marked text as it was written, with its quotes and variables.
    pub fn text(&self) -> &str {
        &self.source.text[self.range()]
    }

    /// The line on which the span starts, from 1.
    pub fn line(&self) -> usize {
        self.source.line_starts().partition_point(|&start| start <= self.range.start)
    }

    /// The character of that line at which the span starts, from 1.
    pub fn column(&self) -> usize {
        self.source.text[self.line_range().start..self.range.start].chars().count() + 1
    }

    /// The line on which the span starts, without its ending.
    pub(crate) fn line_range(&self) -> Range<usize> {
        let start = self.source.line_starts()[self.line() - 1];
        start..start + self.source.text[start..].lines().next().map_or(0, str::len)
    }

    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        let (span, message) = (self.clone(), message.into());
        Diagnostic { severity: Severity::Error, span, message, help: None, mentioned: None, is_only_here: false }
    }

    pub fn warning(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic { severity: Severity::Warning, ..self.error(message) }
    }
}

impl PartialEq for Span {
    fn eq(&self, other: &Span) -> bool {
        self.range == other.range && self.source.name == other.source.name
    }
}

impl Eq for Span {}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", printable(&self.source.name), self.line())
    }
}

impl fmt::Debug for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self}:{}", self.column())
    }
}
