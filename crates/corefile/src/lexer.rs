//! Text to words and braces, by the rules of CoreDNS's lexer.

use std::ops::Range;
use std::sync::Arc;

use crate::report::Report;
use crate::{Source, Span, Word};

/// A word or a brace, before variables are replaced. As in CoreDNS, a brace in quotes of its own is still a brace.
pub(crate) struct Token {
    pub word: Word,
    pub starts_line: bool,
}

impl Token {
    pub fn is(&self, text: &str) -> bool {
        self.word.text == text
    }

    pub fn is_brace(&self) -> bool {
        self.is("{") || self.is("}")
    }
}

pub(crate) struct Lexer {
    source: Arc<Source>,
    rest: Range<usize>,
    at_line_start: bool,
}

impl Lexer {
    pub fn new(text: &Span) -> Lexer {
        Lexer { source: text.source().clone(), rest: text.range(), at_line_start: true }
    }

    pub fn next(&mut self, report: &mut Report) -> Option<Token> {
        self.skip_blanks_and_comments();
        let word = match self.text().chars().next()? {
            '"' => self.quoted(report)?,
            _ => self.bare(report),
        };
        Some(Token { word, starts_line: std::mem::take(&mut self.at_line_start) })
    }

    fn text(&self) -> &str {
        &self.source.text()[self.rest.clone()]
    }

    /// A range counted from the current position.
    fn span(&self, range: Range<usize>) -> Span {
        Span::new(&self.source, self.rest.start + range.start..self.rest.start + range.end)
    }

    fn length_until(&self, end: impl Fn(char) -> bool) -> usize {
        self.text().find(end).unwrap_or(self.rest.len())
    }

    fn take(&mut self, length: usize, text: String) -> Word {
        let span = self.span(0..length);
        self.rest.start += length;
        Word { text, span }
    }

    fn skip_blanks_and_comments(&mut self) {
        loop {
            let blanks = self.length_until(|c| !c.is_whitespace());
            self.at_line_start |= self.text()[..blanks].contains('\n');
            self.rest.start += blanks;
            if !self.text().starts_with('#') {
                return;
            }
            self.rest.start += self.length_until(|c| c == '\n');
        }
    }

    fn quoted(&mut self, report: &mut Report) -> Option<Word> {
        let mut text = String::new();
        let mut escaped = false;
        for (at, character) in self.text().char_indices().skip(1) {
            match character {
                '"' if !escaped => return Some(self.take(at + 1, text)),
                '"' => drop(text.pop()),
                '\n' => text.truncate(text.trim_end_matches('\r').len()),
                _ => {}
            }
            text.push(character);
            escaped = character == '\\' && !escaped;
        }
        let line = self.span(0..self.length_until(|c| c == '\n'));
        report
            .stop(line.error("this quote is never closed").help("end the word with `\"`; a quote inside it is `\\\"`"));
        None
    }

    fn bare(&mut self, report: &mut Report) -> Word {
        // A carriage return is dropped, and does not end a word.
        let ends_word = |c: char| c.is_whitespace() && c != '\r';
        let written = self.text()[..self.length_until(|c| ends_word(c) || c == '#')].trim_end_matches('\r');
        let mut length = written.len();
        let glued = glued_brace(written);
        if let Some(at) = glued {
            let (brace, side) = (&written[at..=at], if at == 0 { "after" } else { "before" });
            let fault = self.span(at..at + 1).error(format!("`{written}` has no space {side} its `{brace}`"));
            report
                .add(fault.help(format!("put a space {side} `{brace}`, or quote the word if the brace is part of it")));
            // Going on as if the space were there keeps the blame off later lines.
            length = at.max(1);
        }
        let word = self.take(length, written[..length].replace('\r', ""));

        if glued.is_none() && self.text().starts_with('#') {
            let length = self.length_until(ends_word);
            let comment = self.span(0..length);
            self.rest.start += length;
            if self.text()[self.length_until(|c| !c.is_whitespace() || c == '\n')..]
                .starts_with(|c| c != '\n' && c != '#')
            {
                let doubt = comment.warning("a `#` inside a word hides only the rest of that word, not of the line");
                report.add(doubt.help("put a space before `#` to start a comment, or quote the word to keep it"));
            }
        }
        word
    }
}

/// Where an unquoted word has a brace that was meant to open or close a block. Placeholders (`{type}`), variables,
/// repetitions (`a{2}`) and escaped braces are not.
pub(crate) fn glued_brace(word: &str) -> Option<usize> {
    match word.as_bytes() {
        [] | [_] | [.., b'\\', b'{' | b'}'] | [.., b'{', b'{'] => None,
        [.., b'{'] => Some(word.len() - 1),
        [.., b'}'] if !word.contains('{') => Some(word.len() - 1),
        [b'{', second, ..] if second.is_ascii_alphanumeric() && !word.contains('}') => Some(0),
        _ => None,
    }
}
