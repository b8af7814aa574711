//! Splits zone text into entries, and entries into tokens (RFC 1035, section 5.1).

use std::ops::Range;

use super::Fault;

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    /// Without quotes around it, and with its escapes unread.
    pub text: &'a str,
    /// Where `text` begins.
    at: usize,
    pub quoted: bool,
}

impl Token<'_> {
    pub fn range(&self) -> Range<usize> {
        self.at..self.at + self.text.len()
    }

    pub fn fault(&self, message: impl Into<String>) -> Fault {
        Fault::new(self.range(), message)
    }

    /// Whether the data that follows is in hexadecimal (RFC 3597, section 5).
    pub fn opens_raw_data(&self) -> bool {
        self.text == r"\#" && !self.quoted
    }
}

/// One record or control line, which parentheses may spread over several lines.
#[derive(Default)]
pub struct Entry<'a> {
    /// Never empty.
    pub tokens: smallvec::SmallVec<[Token<'a>; 12]>,
    /// It has the owner of the record before it.
    pub indented: bool,
}

pub struct Lexer<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Lexer<'a> {
        Lexer { text, at: text.len() - text.trim_start_matches('\u{feff}').len() }
    }

    pub fn entry(&mut self) -> Result<Option<Entry<'a>>, Fault> {
        let (mut entry, mut opened, mut depth) = (Entry::default(), 0, 0usize);
        let text = self.text;
        let fault = |at: usize, message: &str| Fault::new(at..text.ceil_char_boundary(at + 1), message);
        while let Some(&byte) = self.text.as_bytes().get(self.at) {
            match byte {
                b'\n' if depth == 0 && !entry.tokens.is_empty() => break,
                b'\n' if depth == 0 => entry.indented = false,
                b' ' | b'\t' => entry.indented |= entry.tokens.is_empty(),
                b'\n' | b'\r' => {}
                b';' => self.at += self.text[self.at..].find('\n').unwrap_or(self.text.len() - self.at) - 1,
                b'(' => (opened, depth) = (self.at, depth + 1),
                b')' => depth = depth.checked_sub(1).ok_or_else(|| fault(self.at, "this `)` closes nothing"))?,
                _ => {
                    let start = self.at;
                    entry.tokens.push(self.token().ok_or_else(|| fault(start, "a quote is never closed"))?);
                    continue;
                }
            }
            self.at += 1;
        }
        if depth > 0 {
            return Err(fault(opened, "this `(` is never closed"));
        }
        Ok((!entry.tokens.is_empty()).then_some(entry))
    }

    /// A quote may also open after `=`, as in `alpn="h2,h3"`.
    fn token(&mut self) -> Option<Token<'a>> {
        let (bytes, start) = (self.text.as_bytes(), self.at);
        let (quoted, mut in_quotes) = (bytes[start] == b'"', false);
        while let Some(&byte) = bytes.get(self.at) {
            match byte {
                b'\\' if self.at + 1 < bytes.len() => self.at += 1,
                b'"' if in_quotes => {
                    self.at += 1;
                    let (from, to) = (start + usize::from(quoted), self.at - usize::from(quoted));
                    return Some(Token { text: &self.text[from..to], at: from, quoted });
                }
                b'"' if self.at == start || bytes[self.at - 1] == b'=' => in_quotes = true,
                b' ' | b'\t' | b'\r' | b'\n' | b';' | b'(' | b')' | b'"' if !in_quotes => break,
                _ => {}
            }
            self.at += 1;
        }
        (!in_quotes).then(|| Token { text: &self.text[start..self.at], at: start, quoted })
    }
}
