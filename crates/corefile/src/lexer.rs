//! Text to words and braces, by the rules of CoreDNS's lexer.

use std::ops::Range;
use std::sync::Arc;

use crate::report::Report;
use crate::{Source, Span, Word};

const BRACES: [char; 2] = ['{', '}'];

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
    /// Braces at the current position that were cut off the word before.
    glued_braces: usize,
    first_quote_over_lines: Option<Span>,
}

impl Lexer {
    pub fn new(text: &Span) -> Lexer {
        Lexer {
            source: text.source().clone(),
            rest: text.range(),
            at_line_start: true,
            glued_braces: 0,
            first_quote_over_lines: None,
        }
    }

    pub fn next(&mut self, report: &mut Report) -> Option<Token> {
        self.skip_blanks_and_comments();
        let word = match self.text().chars().next()? {
            '"' => self.quoted(report)?,
            brace if self.glued_braces > 0 => {
                self.glued_braces -= 1;
                self.take(1, brace.into())
            }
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
        let closing = self.text().char_indices().skip(1).find(|&(_, character)| {
            match character {
                '"' if !escaped => return true,
                '"' => drop(text.pop()),
                '\n' => text.truncate(text.trim_end_matches('\r').len()),
                _ => {}
            }
            text.push(character);
            escaped = character == '\\' && !escaped;
            false
        });
        // One missing quote pairs up all later ones wrongly, so the first that runs over its line is to blame.
        if self.first_quote_over_lines.is_none() && (closing.is_none() || text.contains('\n')) {
            self.first_quote_over_lines = Some(self.span(0..self.length_until(|c| c == '\n')));
        }
        if let Some((at, _)) = closing {
            let word = self.take(at + 1, text);
            if word.text.contains('\n') && self.text().starts_with(|c: char| !c.is_whitespace()) {
                let doubt = word.warning("this quote runs over its line, up to one that seems to start another word");
                report.add(doubt.help("end the word with `\"`"));
            }
            return Some(word);
        }
        let fault = self.first_quote_over_lines.take()?.error("this quote is never closed");
        report.stop(fault.help("end the word with `\"`; a quote inside it is `\\\"`"));
        None
    }

    fn bare(&mut self, report: &mut Report) -> Word {
        let written = self.text()[..self.length_until(|c| ends_word(c) || c == '#')].trim_end_matches('\r');
        let Some(at) = glued_brace(written) else {
            let text = if written.contains('\r') { written.replace('\r', "") } else { written.to_owned() };
            let word = self.take(written.len(), text);
            if word.text == "{}" {
                report.add(word.warning("`{}` is a word, not an empty block").help("leave it out, or write `{ }`"));
            }
            self.skip_glued_comment(report);
            return word;
        };
        let (brace, side) = (&written[at..=at], if at == 0 { "after" } else { "before" });
        let fault = self.span(at..at + 1).error(format!("`{written}` has no space {side} its `{brace}`"));
        report.add(fault.help(format!("put a space {side} `{brace}`, or quote the word if the brace is part of it")));

        // Going on as if the space were there keeps the blame off later lines.
        let (text, rest) = written.split_at(at.max(1));
        let (text, braces) = (text.to_owned(), rest.len() - rest.trim_start_matches(BRACES).len());
        self.glued_braces = braces;
        self.take(text.len(), text)
    }

    /// In CoreDNS, a comment that starts inside a word ends with that word.
    fn skip_glued_comment(&mut self, report: &mut Report) {
        if !self.text().starts_with('#') {
            return;
        }
        let comment = self.take(self.length_until(ends_word), String::new());
        let next = self.text().chars().find(|&c| !c.is_whitespace() || c == '\n');
        if comment.span.text()[1..].parse::<u16>().is_ok() {
            let doubt = comment.warning("this is a comment, not a port");
            report.add(doubt.help("write a port after `:`, or put a space before a comment's `#`"));
        } else if next.is_some_and(|c| c != '\n' && c != '#') {
            let doubt = comment.warning("a `#` inside a word hides only the rest of that word, not of the line");
            report.add(doubt.help("put a space before `#` to start a comment, or quote the word to keep it"));
        }
    }
}

/// A carriage return is dropped, and does not end a word.
fn ends_word(character: char) -> bool {
    character.is_whitespace() && character != '\r'
}

/// Where an unquoted word has a brace that was meant to open or close a block. Placeholders (`{type}`), variables,
/// repetitions (`a{2}`) and escaped braces are not.
pub(crate) fn glued_brace(word: &str) -> Option<usize> {
    match word.as_bytes() {
        [] | [_] | [.., b'\\', b'{' | b'}'] | [.., b'{', b'{'] => None,
        [.., b'{'] => Some(word.trim_end_matches(BRACES).len()),
        [.., b'}'] if !word.contains('{') => Some(word.trim_end_matches(BRACES).len()),
        [b'{', second, ..] if second.is_ascii_alphanumeric() && !word.contains('}') => Some(0),
        _ => None,
    }
}
