//! The directives of a piece of a server block, as they were written.

use std::sync::Arc;

use crate::lexer::Lexer;
use crate::report::Report;
use crate::{Diagnostic, Source, Word};

/// Splits text that is meant for the inside of a block into directives, each with all its words and braces.
/// Imports and variables stay as they are. Fails if the text would not stay inside the block.
pub fn outline(source: &Arc<Source>) -> Result<Vec<Vec<Word>>, Diagnostic> {
    let (mut lexer, mut report) = (Lexer::new(&source.content()), Report::default());
    let mut directives: Vec<Vec<Word>> = Vec::new();
    let mut open = Vec::new();
    loop {
        let token = lexer.next(&mut report);
        if let Some(fault) = report.diagnostics.iter().find(|each| each.is_error()) {
            return Err(fault.clone());
        }
        let Some(token) = token else { break };
        let starts_directive = token.starts_line && open.is_empty() && !token.is_brace();
        if token.is("{") {
            open.push(token.word.span.clone());
        } else if token.is("}") && open.pop().is_none() {
            return Err(token.word.error("this `}` closes nothing").help("remove it, or look above for a missing `{`"));
        }
        match directives.last_mut() {
            Some(words) if !starts_directive => words.push(token.word),
            _ => directives.push(vec![token.word]),
        }
    }
    match open.pop() {
        Some(brace) => Err(brace.error("this `{` is never closed").help("add a `}` on a line of its own")),
        None => Ok(directives),
    }
}
