//! Reads variables by name, and collects what is wrong with them.

use std::sync::Arc;

use doorstep_corefile::{Diagnostic, Span};

use super::field::Field;
use crate::data::Kind;
use crate::inventory::{Scope, files};
use crate::jinja::Evaluator;

/// Where a value was written.
#[derive(Clone, Debug, PartialEq)]
pub struct Origin {
    pub variable: &'static str,
    pub span: Span,
    /// The user did not write it: `span` is among Kubespray's defaults.
    pub is_default: bool,
}

impl Origin {
    /// Puts the variable's name before the message.
    pub fn name(&self, diagnostic: Diagnostic) -> Diagnostic {
        Diagnostic { message: format!("{}: {}", self.variable, diagnostic.message), ..diagnostic }
    }

    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        self.name(self.span.error(message))
    }

    pub fn warning(&self, message: impl Into<String>) -> Diagnostic {
        self.name(self.span.warning(message))
    }

    /// Of two values that clash, the one to point at.
    pub(crate) fn or<'a>(&'a self, other: &'a Origin) -> &'a Origin {
        if self.is_default { other } else { self }
    }
}

impl Default for Origin {
    fn default() -> Origin {
        Origin { variable: "", span: files::whole("".as_ref()), is_default: true }
    }
}

pub struct Reader {
    pub evaluator: Arc<Evaluator>,
    pub scope: Scope,
    pub diagnostics: Vec<Diagnostic>,
    /// Something is missing or wrong that no Corefile or object can do without.
    pub incomplete: bool,
}

impl Reader {
    /// Nothing if the variable is unset, null or wrong.
    pub fn optional<T>(
        &mut self,
        variable: &'static str,
        read: impl FnOnce(&Field) -> Result<T, Diagnostic>,
    ) -> Option<T> {
        self.field(variable, true, read)
    }

    /// A blank if the variable is wrong, so that the faults of the others are found too.
    pub fn required<T: Default>(
        &mut self,
        variable: &'static str,
        read: impl FnOnce(&Field) -> Result<T, Diagnostic>,
    ) -> T {
        let value = self.field(variable, false, read);
        self.incomplete |= value.is_none();
        value.unwrap_or_default()
    }

    pub fn switch(&mut self, variable: &'static str) -> bool {
        self.required(variable, Field::switch)
    }

    /// For what Kubespray's task sets, and so only `-e` can change.
    pub fn extra<T>(
        &mut self,
        variable: &'static str,
        read: impl FnOnce(&Field) -> Result<T, Diagnostic>,
    ) -> Option<T> {
        self.evaluator.inventory.is_extra(variable).then(|| self.optional(variable, read))?
    }

    /// For a variable that rendering can do without: its faults are not reported.
    pub fn peek<T>(&mut self, variable: &'static str, read: impl FnOnce(&Field) -> Result<T, Diagnostic>) -> Option<T> {
        let reported = self.diagnostics.len();
        let value = self.optional(variable, read);
        self.diagnostics.truncate(reported);
        value
    }

    pub fn refuse(&mut self, fault: Diagnostic) {
        self.diagnostics.push(fault);
        self.incomplete = true;
    }

    fn field<T>(
        &mut self,
        variable: &'static str,
        skip_null: bool,
        read: impl FnOnce(&Field) -> Result<T, Diagnostic>,
    ) -> Option<T> {
        if self.evaluator.is_exhausted() && self.diagnostics.iter().any(Diagnostic::is_error) {
            return None;
        }
        let node = self.evaluator.variable(self.scope, variable)?;
        if skip_null && matches!(node.kind, Kind::Null) {
            return None;
        }
        let field = Field { node, variable, evaluator: self.evaluator.clone() };
        let value = field.node.failure().map_or_else(|| read(&field), |failure| Err(failure.diagnostic.clone()));
        value.map_err(|fault| self.report(&field.origin(), fault)).ok()
    }

    /// One broken value may spoil several variables. Only the first is named.
    fn report(&mut self, origin: &Origin, fault: Diagnostic) {
        if !self.diagnostics.iter().any(|known| known.span == fault.span && known.message.ends_with(&fault.message)) {
            self.diagnostics.push(origin.name(fault));
        }
    }
}
