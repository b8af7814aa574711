//! Tokens to server blocks.

use std::sync::Arc;

use crate::lexer::Token;
use crate::stream::Stream;
use crate::{Block, Diagnostic, Directive, Environment, Severity, Source, Span, Word, limits};

#[derive(Clone, Debug, Default)]
pub struct Parsed {
    /// Each has at least one key. After an error these are a best guess, good only for finding more faults.
    pub blocks: Vec<Block>,
    /// Blocks that serve nothing since they have no key, as when the only one is an unset variable.
    pub keyless: Vec<Block>,
    pub diagnostics: Vec<Diagnostic>,
}

impl Parsed {
    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }
}

/// Reads a Corefile and all that it imports, and reports every fault that it can.
pub fn parse(source: &Arc<Source>, environment: &dyn Environment) -> Parsed {
    let mut parser = Parser { stream: Stream::new(source, environment) };
    let mut blocks = Vec::new();
    while let Some(first) = parser.stream.statement() {
        blocks.extend(parser.block(first));
    }
    let report = parser.stream.report;
    if report.stopped() {
        // What was read ends at an arbitrary word, and checking it would report faults that are not there.
        blocks.clear();
    }
    let (keyless, blocks) = blocks.into_iter().partition(|block| block.keys.is_empty());
    Parsed { blocks, keyless, diagnostics: report.diagnostics }
}

struct Parser<'a> {
    stream: Stream<'a>,
}

/// The lines of a block, and how it ended.
#[derive(Default)]
struct Body {
    lines: Vec<Directive>,
    close: Option<Word>,
    last_line_had_braces: bool,
}

impl Parser<'_> {
    fn report(&mut self, diagnostic: Diagnostic) {
        self.stream.report.add(diagnostic);
    }

    /// A server block. Gives nothing for the definition of a snippet.
    fn block(&mut self, first: Token) -> Option<Block> {
        let start = first.word.span.clone();
        if first.is("}") {
            self.stray_brace(&first.word);
            return None;
        }
        let (keys, open) = self.keys(first);
        if let [key] = keys.as_slice()
            && let Some(name) = key.text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'))
        {
            self.snippet(key, name, open);
            return None;
        }
        if keys.is_empty() {
            let doubt = start.warning("this block has no zone, so it serves nothing");
            self.report(doubt.help("name a zone before `{`, and set any variable that stands for one"));
        }
        let body = self.body(0);
        match (open, body.close) {
            // CoreDNS lets the file's last brace close both a directive and its server block.
            (Some(open), None) if body.last_line_had_braces => {
                self.report(Diagnostic { severity: Severity::Warning, ..unclosed(&open) });
            }
            (Some(open), None) => self.report(unclosed(&open)),
            (None, Some(close)) => {
                self.report(
                    close.warning("this `}` ends a block that has no `{`").help(format!("add `{{` to {start}")),
                );
            }
            _ => {}
        }
        Some(Block { keys, directives: body.lines })
    }

    /// CoreDNS starts with spare braces at the very end, which it takes for a zone named `}`.
    fn stray_brace(&mut self, brace: &Word) {
        while self.stream.statement_if(|token| token.is("}")).is_some() {}
        let severity = if self.stream.peek().is_some() { Severity::Error } else { Severity::Warning };
        let fault = brace.error("this `}` closes nothing").help("remove it, or look above for a missing `{`");
        self.report(Diagnostic { severity, ..fault });
    }

    /// The keys of a block, and the brace that opens it if it has one.
    fn keys(&mut self, first: Token) -> (Vec<Word>, Option<Word>) {
        let mut keys = Vec::new();
        let mut comma: Option<Span> = None;
        let mut next = Some(first);
        while let Some(token) = next.take_if(|token| !token.is_brace()) {
            let mut key = self.stream.expand(token.word);
            if !key.text.is_empty() {
                comma = key.text.ends_with(',').then(|| key.span.clone());
                key.text.truncate(key.text.len() - usize::from(comma.is_some()));
                if !key.text.is_empty() {
                    keys.push(key);
                } else if !self.stream.is_unknown_here(&key) {
                    let fault = key.error("this comma has no zone before it");
                    self.report(key.explain(fault.help("write the comma right after a zone, or leave it out")));
                }
            }
            next = match self.stream.take_if(|token| !token.starts_line && !token.is("}")) {
                None => self.stream.statement_if(|token| token.is("{") || (comma.is_some() && !token.is("}"))),
                on_this_line => on_this_line,
            };
        }
        if let Some(comma) = comma {
            self.report(comma.error(format!("no zone follows `{}`", comma.text())).help("remove the comma"));
        }
        (keys, next.map(|open| open.word))
    }

    /// Notes where a snippet's text is. It is parsed wherever it is imported.
    fn snippet(&mut self, key: &Word, name: &str, open: Option<Word>) {
        let Some(open) = open else {
            self.report(
                key.error(format!("the snippet `{name}` has no `{{`")).help("put its lines between `{` and `}`"),
            );
            self.body(0);
            return;
        };
        let mut depth = 1;
        let mut text: Option<std::ops::Range<usize>> = None;
        loop {
            let Some(token) = self.stream.take_if(|_| true) else { return self.report(unclosed(&open)) };
            depth += i32::from(token.is("{")) - i32::from(token.is("}"));
            let range = token.word.span.range();
            let text = text.get_or_insert(range.clone());
            text.end = range.start;
            if depth == 0 {
                let text = Span::new(open.span.source(), text.clone());
                if let Some(earlier) = self.stream.snippets.insert(name.to_owned(), text) {
                    let fault = key.error(format!("the snippet `{name}` is defined twice"));
                    self.report(
                        fault.help(format!("rename it, or the one that starts at {earlier}")).mentions(&earlier),
                    );
                }
                return;
            }
        }
    }

    /// Lines up to a closing brace or the end of the input. A server block's have depth 0.
    fn body(&mut self, depth: usize) -> Body {
        let mut body = Body::default();
        while let Some(token) = self.stream.statement() {
            if token.is("}") {
                body.close = Some(token.word);
                break;
            }
            body.last_line_had_braces = if token.is("{") {
                let fault = token.word.error("this `{` does not follow a directive on its line");
                self.report(fault.help("move it to the end of the directive's line"));
                let options = self.options(&token.word, depth);
                if let Some(line) = body.lines.last_mut() {
                    line.options.extend(options);
                }
                true
            } else {
                let mut name = self.stream.expand(token.word);
                let args = std::iter::from_fn(|| self.stream.argument()).collect();
                name.span.line_has_closing_brace =
                    self.stream.peek().is_some_and(|next| !next.starts_line && next.is("}"));
                let open = self.stream.take_if(|token| !token.starts_line && token.is("{"));
                let options = open.as_ref().map(|open| self.options(&open.word, depth)).unwrap_or_default();
                body.lines.push(Directive { name, args, options });
                open.is_some()
            };
            self.expect_line_end(depth);
        }
        body
    }

    fn options(&mut self, open: &Word, depth: usize) -> Vec<Directive> {
        if depth == limits::NESTING {
            let fault = open.error(format!("blocks are nested more than {} deep", limits::NESTING));
            self.stream.report.stop(fault.help("look above for missing `}`"));
            return Vec::new();
        }
        let body = self.body(depth + 1);
        if body.close.is_none() {
            self.report(unclosed(open));
        }
        body.lines
    }

    /// Only the brace that closes a block of options may share a line with what came before it.
    fn expect_line_end(&mut self, depth: usize) {
        let Some(token) = self.stream.peek().filter(|token| !token.starts_line) else { return };
        let message = match token.word.text.as_str() {
            "}" if depth > 0 => return,
            "}" => "a `}` on a directive's line cannot close the server block".to_owned(),
            text => format!("`{text}` follows a `}}` on the same line"),
        };
        let fault = token.word.error(message).help("move it to a line of its own");
        self.report(fault);
    }
}

fn unclosed(open: &Word) -> Diagnostic {
    open.error("this `{` is never closed").help("add a `}` on a line of its own where the block ends")
}
