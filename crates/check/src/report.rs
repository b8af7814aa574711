//! All that was found in one input.

use std::collections::HashSet;
use std::rc::Rc;

use doorstep_corefile::Diagnostic;
use doorstep_kubespray::Rendered;
use serde_json::{Value, json};

use crate::Target;
use crate::judge::Verdict;

/// Findings shown for one Corefile. Finding the place of each takes a pass over its text.
const MAX_FINDINGS: usize = 200;

#[derive(Default)]
pub struct Report {
    /// At the places where the user wrote their causes.
    pub diagnostics: Vec<Diagnostic>,
    /// What an inventory gives. It is fit to apply only if there is no error.
    pub rendered: Option<Rc<Rendered>>,
    pub(crate) verdicts: Vec<Verdict>,
    /// Each finding's file, offset and message, or no message for any error there.
    seen: HashSet<(String, usize, Option<String>)>,
}

impl Report {
    pub fn errors(&self) -> usize {
        self.diagnostics.iter().filter(|found| found.is_error()).count()
    }

    pub fn warnings(&self) -> usize {
        self.diagnostics.len() - self.errors()
    }

    /// The name and the target of each Corefile.
    pub fn checked(&self) -> impl Iterator<Item = (&str, Target)> {
        self.verdicts.iter().map(|verdict| (verdict.subject.title.as_str(), verdict.subject.target))
    }

    pub fn to_json(&self) -> Value {
        let checked = self.checked().map(|(name, target)| json!({ "name": name, "target": target.to_string() }));
        let diagnostics = self.diagnostics.iter().map(|found| {
            json!({
                "severity": if found.is_error() { "error" } else { "warning" },
                "file": found.span.source().name(),
                "line": found.span.line(),
                "column": found.span.column(),
                "text": found.span.text(),
                "message": found.message,
                "help": found.help,
            })
        });
        json!({
            "errors": self.errors(),
            "warnings": self.warnings(),
            "checked": Value::from_iter(checked),
            "diagnostics": Value::from_iter(diagnostics),
        })
    }

    pub(crate) fn add(&mut self, mut verdict: Verdict) {
        let mut found = std::mem::take(&mut verdict.diagnostics);
        if found.len() > MAX_FINDINGS {
            found.sort_by_key(|found| !found.is_error());
            let rest = found.split_off(MAX_FINDINGS);
            let message = format!("{} more findings are not shown", rest.len());
            found.push(Diagnostic { message, help: None, ..rest[0].clone() });
        }
        found.into_iter().filter_map(|found| verdict.subject.places.relocate(found)).for_each(|found| self.note(found));
        self.verdicts.push(verdict);
    }

    /// One line of the user's can stand in many blocks and Corefiles, but is reported once.
    pub(crate) fn note(&mut self, found: Diagnostic) {
        let key = |message| (found.span.source().name().to_owned(), found.span.range().start, message);
        if found.is_error() {
            self.seen.insert(key(None));
        } else if self.seen.contains(&key(None)) {
            return;
        }
        if self.seen.insert(key(Some(found.message.clone()))) {
            self.diagnostics.push(found);
        }
    }
}
