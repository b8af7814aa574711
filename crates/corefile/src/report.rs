//! The diagnostics of one parse, and what is left of its limits.

use crate::{Diagnostic, Span, limits};

#[derive(Default)]
pub(crate) struct Report {
    pub diagnostics: Vec<Diagnostic>,
    errors: usize,
    warnings: usize,
    stopped: bool,
    bytes: usize,
    words: usize,
    imports: usize,
}

impl Report {
    /// A fault in a snippet or file that is imported many times is shown once, but counts each time.
    pub fn add(&mut self, diagnostic: Diagnostic) {
        let count = if diagnostic.is_error() { &mut self.errors } else { &mut self.warnings };
        *count += 1;
        if *count <= limits::ERRORS {
            if !self.stopped && !self.diagnostics.contains(&diagnostic) {
                self.diagnostics.push(diagnostic);
            }
        } else if diagnostic.is_error() {
            self.stop(diagnostic.span.error(format!("more than {} errors; the rest was not read", limits::ERRORS)));
        }
    }

    /// Ends the parse with a last error. Whatever is cut short by that is not reported.
    pub fn stop(&mut self, diagnostic: Diagnostic) {
        if !self.stopped {
            self.diagnostics.push(diagnostic);
            self.stopped = true;
        }
    }

    pub fn stopped(&self) -> bool {
        self.stopped
    }

    pub fn count_bytes(&mut self, bytes: usize, at: &Span) {
        self.bytes += bytes;
        if self.bytes > limits::TEXT_BYTES {
            self.too_much(at, format!("{} MiB of text", limits::TEXT_BYTES >> 20));
        }
    }

    pub fn count_word(&mut self, at: &Span) {
        self.words += 1;
        if self.words > limits::WORDS {
            self.too_much(at, format!("{} words", limits::WORDS));
        }
    }

    pub fn count_imports(&mut self, imports: usize, at: &Span) {
        self.imports += imports;
        if self.imports > limits::IMPORTS {
            self.too_much(at, format!("{} imports", limits::IMPORTS));
        }
    }

    fn too_much(&mut self, at: &Span, limit: String) {
        let help = "an import counts each time it is used; long lists of names belong in a hosts or zone file";
        self.stop(at.error(format!("the Corefile comes to more than {limit}")).help(help));
    }
}
