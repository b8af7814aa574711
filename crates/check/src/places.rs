//! From a place in a Corefile to where the user wrote it.

use std::collections::HashMap;
use std::rc::Rc;

use doorstep_corefile::{Diagnostic, Span};
use doorstep_kubespray::{Origin, Rendered, locate};

pub enum Places {
    /// The Corefile is the user's file.
    Own,
    /// By the path of each of a pod's files, the YAML value that it comes from.
    Values(HashMap<String, Span>),
    /// One of the Corefiles of an inventory.
    Inventory(Rc<Rendered>, usize),
}

impl Places {
    /// The user's variable behind `span`, if this is an inventory and the text is not Kubespray's own.
    pub fn origin(&self, span: &Span) -> Option<Origin> {
        let Places::Inventory(rendered, index) = self else { return None };
        rendered.corefiles[*index].origin(span).filter(|origin| !origin.is_default)
    }

    pub fn find(&self, span: &Span) -> Span {
        let found = match self {
            Places::Own => None,
            Places::Values(values) => {
                values.get(span.source().name()).map(|value| locate(value, span.source().text(), span.range()))
            }
            Places::Inventory(..) => self.origin(span).map(|origin| origin.span),
        };
        found.unwrap_or_else(|| span.clone())
    }

    /// Gives nothing for a warning about Kubespray's own lines, which the user cannot act on.
    pub fn relocate(&self, mut found: Diagnostic) -> Option<Diagnostic> {
        if matches!(self, Places::Own) {
            return Some(found);
        }
        let (mut span, mut mentioned) = (found.span.clone(), None);
        for text in std::iter::once(&mut found.message).chain(&mut found.help) {
            let Some((range, other)) = mention(text, &span) else { continue };
            text.replace_range(range, &self.find(&other).to_string());
            mentioned = Some(other);
        }
        // Of two lines that clash, the user's is the one to point at.
        if let Some(other) = mentioned.filter(|other| self.origin(&span).is_none() && self.origin(other).is_some()) {
            found.message = format!("this clashes with Kubespray's own line at {span}: {}", found.message);
            span = other;
        }
        found.span = self.find(&span);
        match self.origin(&span) {
            Some(origin) => Some(origin.name(found)),
            None => Some(found).filter(|found| found.is_error() || !matches!(self, Places::Inventory(..))),
        }
    }
}

/// Where `text` names a line of the file that holds `near`, and that line's first word.
fn mention(text: &str, near: &Span) -> Option<(std::ops::Range<usize>, Span)> {
    let source = near.source();
    let start = text.find(&format!("{}:", source.name()))?;
    let digits = text[start + source.name().len() + 1..].split(|c: char| !c.is_ascii_digit()).next()?;
    let line = source.text().lines().nth(digits.parse::<usize>().ok()?.checked_sub(1)?)?;
    let word = line.split_whitespace().next()?;
    let at = word.as_ptr().addr() - source.text().as_ptr().addr();
    Some((start..start + source.name().len() + 1 + digits.len(), Span::new(source, at..at + word.len())))
}
