//! Faults, each with its place and remedy.

use std::fmt;

use crate::Span;

/// The most alternatives that are worth reading when none is close to what was written.
const LISTED: usize = 16;

/// Characters of a message that are shown. Messages quote the user's words, which may be of any length.
const SHOWN: usize = 600;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub severity: Severity,
    pub span: Span,
    pub message: String,
    pub help: Option<String>,
    /// A second place, which the message or the remedy names.
    pub mentioned: Option<Box<Span>>,
    /// It does not hold for CoreDNS, so `check` lets it pass for a stock image.
    pub is_only_here: bool,
}

impl Diagnostic {
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// Sets the remedy.
    #[must_use]
    pub fn help(self, help: impl Into<String>) -> Self {
        Diagnostic { help: Some(help.into()), ..self }
    }

    /// Records that the message or the remedy names `place`. If it named another, `place` is written instead.
    #[must_use]
    pub fn mentions(mut self, place: &Span) -> Self {
        if let Some(earlier) = self.mentioned.replace(Box::new(place.clone())) {
            for text in std::iter::once(&mut self.message).chain(&mut self.help) {
                *text = text.replacen(&earlier.to_string(), &place.to_string(), 1);
            }
        }
        self
    }

    /// Marks it as about something that CoreDNS has and Doorstep lacks.
    #[must_use]
    pub fn only_here(self) -> Self {
        Diagnostic { is_only_here: true, ..self }
    }

    /// Sets the remedy to the word of `known` that was probably meant, or else to all of them if they are few.
    /// Otherwise the remedy stays as it was.
    #[must_use]
    pub fn suggest<'a>(self, written: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        let known: Vec<&str> = known.into_iter().collect();
        match (nearest(written, &known), known.as_slice()) {
            (Some(meant), _) => self.help(format!("did you mean `{meant}`?")),
            (None, [only]) => self.help(format!("expected `{only}`")),
            (None, [most @ .., last]) if known.len() <= LISTED => {
                self.help(format!("expected `{}` or `{last}`", most.join("`, `")))
            }
            (None, _) => self,
        }
    }
}

/// The closest word within one slip of the hand for every three letters, letter case aside.
pub(crate) fn nearest<'a>(written: &str, known: &[&'a str]) -> Option<&'a str> {
    const LONGEST_COMPARED: usize = 64;
    if written.len() > LONGEST_COMPARED {
        return None;
    }
    let written = written.to_lowercase();
    known
        .iter()
        .filter(|word| word.len() <= LONGEST_COMPARED)
        .map(|word| (strsim::osa_distance(&written, &word.to_lowercase()), *word))
        .filter(|(slips, word)| *slips <= written.len().max(word.len()) / 3)
        .min_by_key(|(slips, _)| *slips)
        .map(|(_, word)| word)
}

/// Appends `character`, as an escape if it would steer a terminal, break a line or not be seen.
pub(crate) fn push_printable(shown: &mut String, character: char) {
    let invisible =
        matches!(character, '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}');
    if character.is_control() || invisible {
        shown.extend(character.escape_default());
    } else {
        shown.push(character);
    }
}

/// `text` on one line of bounded length.
pub(crate) fn printable(text: &str) -> String {
    let mut shown = String::new();
    let mut characters = text.chars();
    characters.by_ref().take(SHOWN).for_each(|character| push_printable(&mut shown, character));
    if characters.next().is_some() {
        shown.push_str("...");
    }
    shown
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: {}", self.span, self.span.column(), printable(&self.message))?;
        self.help.iter().try_for_each(|help| write!(f, " ({})", printable(help)))
    }
}

impl std::error::Error for Diagnostic {}
