//! Writes Corefile text, and notes which parts of it the user wrote.

use std::ops::Range;
use std::sync::Arc;

use super::Corefile;
use crate::settings::{Common, Fragment, Origin, Written};

/// A part of one line that comes from `value[offset..]`.
#[derive(Debug)]
pub struct Piece {
    pub range: Range<usize>,
    pub value: Arc<str>,
    pub offset: usize,
    pub origin: Origin,
    /// What has to go if the image refuses this piece.
    pub fragment: Option<Arc<Fragment>>,
}

pub struct Writer<'a> {
    pub text: String,
    pub pieces: Vec<Piece>,
    omitted: &'a [Fragment],
    depth: usize,
}

impl<'a> Writer<'a> {
    pub fn new(omitted: &'a [Fragment]) -> Writer<'a> {
        Writer { text: String::new(), pieces: Vec::new(), omitted, depth: 0 }
    }

    pub fn line(&mut self, text: &str) {
        self.indent();
        self.text.extend([text, "\n"]);
    }

    /// A line of `start` and then `words`.
    pub fn words(&mut self, start: &str, words: &[Written]) {
        self.open_line(start, words);
        self.text.push('\n');
    }

    /// The same, with a block after it.
    pub fn block(&mut self, start: &str, words: &[Written], body: impl FnOnce(&mut Self)) {
        self.open_line(start, words);
        self.text.push_str(" {\n");
        self.depth += 1;
        body(self);
        self.depth -= 1;
        self.line("}");
    }

    pub fn fragments(&mut self, fragments: &[Fragment]) {
        for fragment in fragments {
            if self.omits(fragment) {
                let name = fragment.words.first().map_or("", String::as_str).escape_default();
                self.line(&format!("# `{name}` of {} is for Doorstep only", fragment.origin.variable));
                continue;
            }
            let (shared, mut offset) = (Arc::new(fragment.clone()), fragment.lines.start);
            for line in fragment.hook[fragment.lines.clone()].split_inclusive('\n') {
                // Blanks at the end of a line would make kubectl print the whole Corefile as one quoted string.
                if !line.trim().is_empty() {
                    self.indent();
                    self.piece(line.trim_end(), fragment.hook.clone(), offset, &fragment.origin, Some(shared.clone()));
                }
                self.text.push('\n');
                offset += line.len();
            }
        }
    }

    /// Whether `directive` is among those of `fragments` that get written.
    pub fn keeps(&self, fragments: &[Fragment], directive: &str) -> bool {
        fragments.iter().any(|fragment| fragment.is(directive) && !self.omits(fragment))
    }

    pub fn hosts(&mut self, common: &Common) {
        if let Some(hosts) = &common.hosts {
            self.block("", &[hosts.with(format!("hosts {}", Corefile::HOSTS_PATH))], |writer| {
                writer.line("fallthrough")
            });
        }
    }

    fn omits(&self, fragment: &Fragment) -> bool {
        self.omitted.iter().any(|omitted| omitted.same_as(fragment))
    }

    fn indent(&mut self) {
        self.text.extend(std::iter::repeat_n("    ", self.depth));
    }

    fn open_line(&mut self, start: &str, words: &[Written]) {
        self.indent();
        self.text.push_str(start);
        for (index, word) in words.iter().enumerate() {
            self.text.push_str(if index == 0 && start.is_empty() { "" } else { " " });
            self.piece(&word.value, word.value.as_str().into(), 0, &word.origin, None);
        }
    }

    fn piece(&mut self, text: &str, value: Arc<str>, offset: usize, origin: &Origin, fragment: Option<Arc<Fragment>>) {
        let range = self.text.len()..self.text.len() + text.len();
        self.text.push_str(text);
        self.pieces.extend((!origin.is_default).then(|| Piece {
            range,
            value,
            offset,
            origin: origin.clone(),
            fragment,
        }));
    }
}
