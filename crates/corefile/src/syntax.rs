//! The parsed form of a Corefile, and its canonical text.

use std::fmt;

use crate::{Diagnostic, Span};

#[derive(Clone, Debug)]
pub struct Word {
    /// Without quotes, and with variables replaced. An argument that expands to nothing stays, with empty text.
    pub text: String,
    pub span: Span,
}

/// A line of a server block, or of another directive's `{ }` block.
#[derive(Clone, Debug)]
pub struct Directive {
    pub name: Word,
    pub args: Vec<Word>,
    /// The lines of its `{ }` block.
    pub options: Vec<Directive>,
}

/// A server block.
#[derive(Clone, Debug)]
pub struct Block {
    /// Without their commas. None is empty.
    pub keys: Vec<Word>,
    pub directives: Vec<Directive>,
}

impl Word {
    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        self.span.error(message)
    }

    pub fn warning(&self, message: impl Into<String>) -> Diagnostic {
        self.span.warning(message)
    }

    /// Whether `text` lacks the value of a variable that was not set.
    pub fn has_unset_variable(&self) -> bool {
        self.span.has_unset_variable
    }
}

impl Directive {
    /// The `}` that follows this option on its own line, as in `forward . 192.0.2.1 { force_tcp }`.
    /// Many of CoreDNS's options take such a brace for an argument, and refuse it.
    pub fn trailing_brace(&self) -> Option<Span> {
        let last = &self.args.last().unwrap_or(&self.name).span;
        let text = last.source().text();
        let rest = text[last.range().end..].trim_start_matches(|c: char| c.is_whitespace() && c != '\n');
        let at = text.len() - rest.len();
        self.name.span.line_has_closing_brace.then(|| Span::new(last.source(), at..at + 1))
    }

    /// Ends this line after `count` arguments, and gives the rest as a line of its own.
    pub fn split_off(&mut self, count: usize) -> Option<Directive> {
        let mut rest = self.args.split_off(count.min(self.args.len())).into_iter();
        let mut name = rest.next()?;
        name.span.line_has_closing_brace = std::mem::take(&mut self.name.span.line_has_closing_brace);
        Some(Directive { name, args: rest.collect(), options: std::mem::take(&mut self.options) })
    }

    fn write(&self, f: &mut fmt::Formatter<'_>, indent: usize) -> fmt::Result {
        write!(f, "{:indent$}{}", "", self.name)?;
        self.args.iter().try_for_each(|arg| f.write_str(" ").and_then(|()| write_word(f, &arg.text)))?;
        if self.options.is_empty() { Ok(()) } else { write_braced(f, &self.options, indent) }
    }
}

fn write_braced(f: &mut fmt::Formatter<'_>, lines: &[Directive], indent: usize) -> fmt::Result {
    f.write_str(" {\n")?;
    for line in lines {
        line.write(f, indent + 4)?;
        f.write_str("\n")?;
    }
    write!(f, "{:indent$}}}", "")
}

fn write_word(f: &mut fmt::Formatter<'_>, text: &str) -> fmt::Result {
    let needs_quotes = text.is_empty()
        || text == "{}"
        || text.starts_with('"')
        || text.contains('#')
        || !text.bytes().all(|byte| byte.is_ascii_graphic()) && text.contains(char::is_whitespace)
        || crate::lexer::glued_brace(text).is_some();
    if needs_quotes { write!(f, "\"{}\"", text.replace('"', "\\\"")) } else { f.write_str(text) }
}

/// In quotes where it needs them. A variable can give a word that quotes cannot spell: one with CRLF in it, or with a
/// lone backslash before a quote or at its end.
impl fmt::Display for Word {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_word(f, &self.text)
    }
}

/// Canonical text, without a final line break.
impl fmt::Display for Directive {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(f, 0)
    }
}

/// Canonical text, without a final line break.
impl fmt::Display for Block {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, key) in self.keys.iter().enumerate() {
            f.write_str(if index == 0 { "" } else { " " })?;
            // Parsing takes one comma off a key.
            write_word(f, &if key.text.ends_with(',') { format!("{},", key.text) } else { key.text.clone() })?;
        }
        write_braced(f, &self.directives, 0)
    }
}
