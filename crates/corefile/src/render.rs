//! A diagnostic with its line of source, for a terminal.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use crate::diagnostic::{printable, push_printable};
use crate::{Diagnostic, Severity};

/// Bytes shown of each of: the line before the mark, the mark, and the line after it.
const CONTEXT: usize = 100;

impl Diagnostic {
    /// Several lines, without a final line break: the message, the source line with the word marked, and the remedy.
    /// An empty source stands for a whole file, and gets no excerpt.
    pub fn render(&self, colour: bool) -> String {
        let (level, span) = (if self.severity == Severity::Error { Level::ERROR } else { Level::WARNING }, &self.span);
        let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
        let help = self.help.iter().map(|help| Level::HELP.message(printable(help)));
        if span.source().text().is_empty() {
            let title = format!("{}: {}", printable(span.source().name()), printable(&self.message));
            return renderer.render(&[Group::with_title(level.primary_title(title)).elements(help)]);
        }
        let (text, line) = (span.source().text(), span.line_range());
        let (start, end) = (span.range().start.min(line.end), span.range().end.min(line.end));
        let shown_start = text.ceil_char_boundary(start.saturating_sub(CONTEXT)).max(line.start);
        let mark_end = text.floor_char_boundary(start + CONTEXT).min(end);
        let shown_end = if mark_end < end { mark_end } else { text.floor_char_boundary(end + CONTEXT).min(line.end) };

        let mut shown = String::from(if shown_start > line.start { "..." } else { "" });
        let mark = append(&mut shown, &text[shown_start..start])..append(&mut shown, &text[start..mark_end]);
        append(&mut shown, &text[mark_end..shown_end]);
        shown.push_str(if shown_end < line.end { "...\n" } else { "\n" });

        let excerpt = Snippet::source(shown).line_start(span.line()).annotation(AnnotationKind::Primary.span(mark));
        // The place goes in the title: given a path, the renderer would count the column in the excerpt.
        let group = level
            .primary_title(format!("{span}:{}: {}", span.column(), printable(&self.message)))
            .element(excerpt)
            .elements(help);
        renderer.render(&[group])
    }
}

/// Returns the new length of `shown`.
fn append(shown: &mut String, text: &str) -> usize {
    for character in text.chars() {
        match character {
            '\t' => shown.push_str("    "),
            _ => push_printable(shown, character),
        }
    }
    shown.len()
}
