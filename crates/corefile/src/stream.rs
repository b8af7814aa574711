//! The tokens of a Corefile, with those of each import in its place.

use std::sync::Arc;

use crate::import::{self, Snippets};
use crate::lexer::{Lexer, Token};
use crate::report::Report;
use crate::{Environment, Source, Span, Word, limits, variables};

/// A file or snippet that is being read.
struct Frame {
    text: Span,
    lexer: Lexer,
    peeked: Option<Token>,
    /// The files that the same glob matched after this one.
    siblings: std::vec::IntoIter<Span>,
}

impl Frame {
    fn first_of(mut texts: std::vec::IntoIter<Span>) -> Option<Frame> {
        let text = texts.next()?;
        Some(Frame { lexer: Lexer::new(&text), text, peeked: None, siblings: texts })
    }
}

pub(crate) struct Stream<'a> {
    environment: &'a dyn Environment,
    /// Each frame was imported by the one before it.
    frames: Vec<Frame>,
    pub snippets: Snippets,
    pub report: Report,
}

impl<'a> Stream<'a> {
    pub fn new(source: &Arc<Source>, environment: &'a dyn Environment) -> Self {
        let mut report = Report::default();
        let text = import::admit(source.content(), &Span::new(source, 0..0), &mut report);
        let frames = Vec::from_iter(Frame::first_of(Vec::from_iter(text).into_iter()));
        Stream { environment, frames, snippets: Snippets::new(), report }
    }

    /// Takes the next token of the current file or snippet if it is `wanted`. Follows no import.
    pub fn take_if(&mut self, wanted: impl FnOnce(&Token) -> bool) -> Option<Token> {
        self.peek()?;
        self.frames.last_mut()?.peeked.take_if(|token| wanted(token))
    }

    /// Takes the next token if it is a word on the current line.
    pub fn argument(&mut self) -> Option<Word> {
        let token = self.take_if(|token| !token.starts_line && !token.is_brace())?;
        Some(self.expand(token.word))
    }

    /// Looks at the next token of the current file or snippet.
    pub fn peek(&mut self) -> Option<&Token> {
        let frame = self.frames.last_mut()?;
        if frame.peeked.is_none() && !self.report.stopped() {
            frame.peeked = frame.lexer.next(&mut self.report);
            frame.peeked.iter().for_each(|token| self.report.count_word(&token.word.span));
        }
        frame.peeked.as_ref().filter(|_| !self.report.stopped())
    }

    /// Takes the token that starts the next statement if it is `wanted`, entering and leaving imports to find it.
    pub fn statement_if(&mut self, wanted: impl FnOnce(&Token) -> bool) -> Option<Token> {
        loop {
            if let Some(keyword) = self.take_if(|token| token.is("import")) {
                self.import(&keyword.word);
            } else if self.peek().is_some() {
                return self.take_if(wanted);
            } else {
                let finished = self.frames.pop()?;
                self.frames.extend(Frame::first_of(finished.siblings));
            }
        }
    }

    pub fn statement(&mut self) -> Option<Token> {
        self.statement_if(|_| true)
    }

    pub fn expand(&mut self, word: Word) -> Word {
        variables::expand(word, self.environment, &mut self.report)
    }

    /// Whether the word's text will be another where the server runs.
    pub fn is_unknown_here(&self, word: &Word) -> bool {
        word.has_unset_variable() && self.environment.lacks_variables()
    }

    fn import(&mut self, keyword: &Word) {
        const USAGE: &str = "write `import SNIPPET`, `import FILE` or `import PATTERN` on a line of its own";
        let Some(target) = self.argument() else {
            return self.report.add(keyword.error("`import` needs a snippet, file or pattern").help(USAGE));
        };
        if let Some(extra) = self.peek().filter(|token| !token.starts_line) {
            let fault = extra.word.error(format!("`import` takes one argument, but `{}` follows it", extra.word.text));
            self.report.add(fault.help(USAGE));
            while self.argument().is_some() {}
        }
        if self.is_unknown_here(&target) {
            let message = format!("`{}` holds an unset variable, so it was not imported", target.span.text());
            return self.report.add(target.warning(message));
        }
        if self.frames.len() > limits::IMPORT_DEPTH {
            let fault = target.error(format!("imports are nested more than {} deep", limits::IMPORT_DEPTH));
            return self.report.stop(fault.help("look for files that import each other"));
        }
        let texts = import::resolve(&target, &self.snippets, self.environment, &mut self.report);
        if texts.iter().any(|text| self.frames.iter().any(|frame| frame.text == *text)) {
            let fault = target.error(format!("import cycle: `{}` leads back to this line", target.text));
            return self
                .report
                .stop(fault.help("a file or snippet cannot import itself, even through others or a pattern"));
        }
        self.frames.extend(Frame::first_of(texts.into_iter()));
    }
}
