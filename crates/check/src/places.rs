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
        let (mut span, mentioned) = (found.span.clone(), found.mentioned.as_deref().cloned());
        if let Some(other) = &mentioned {
            found = found.mentions(&self.find(other));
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
