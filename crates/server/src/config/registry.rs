//! The directives that a binary knows, in the order that a query meets them.

use std::sync::Arc;

use doorstep_corefile::{Diagnostic, Directive, Word};

use crate::{Plugin, Setup};

type SetupFn = fn(&[Directive], &mut Setup<'_>) -> Result<Option<Arc<dyn Plugin>>, Diagnostic>;

#[derive(Clone, Default)]
pub struct Registry {
    pub(super) entries: Vec<(&'static str, SetupFn)>,
    absent: Vec<(&'static str, &'static str)>,
}

impl Registry {
    /// Adds a directive behind all others.
    #[must_use]
    pub fn with<P: Plugin>(self, name: &'static str) -> Registry {
        let end = self.entries.len();
        self.insert::<P>(end, name)
    }

    /// Adds a directive just in front of `other`.
    ///
    /// # Panics
    /// If `other` is unknown, or `name` is taken.
    #[must_use]
    pub fn with_before<P: Plugin>(self, name: &'static str, other: &str) -> Registry {
        let position =
            self.position(other).unwrap_or_else(|| panic!("there is no directive `{other}` to place `{name}` by"));
        self.insert::<P>(position, name)
    }

    /// Names a directive that users may expect, so that its refusal can give `advice`.
    #[must_use]
    pub fn without(mut self, name: &'static str, advice: &'static str) -> Registry {
        self.absent.push((name, advice));
        self
    }

    pub fn names(&self) -> impl Iterator<Item = &'static str> + '_ {
        self.entries.iter().map(|(name, _)| *name)
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        self.names().position(|known| known == name)
    }

    fn insert<P: Plugin>(mut self, position: usize, name: &'static str) -> Registry {
        assert!(self.position(name).is_none(), "the directive `{name}` is registered twice");
        let setup: SetupFn = |directives, setup| Ok(P::setup(directives, setup)?.map(|plugin| Arc::new(plugin) as _));
        self.entries.insert(position, (name, setup));
        self
    }

    /// The error for a directive that is not here.
    pub fn refusal(&self, name: &Word) -> Diagnostic {
        match self.absent.iter().find(|(absent, _)| *absent == name.text) {
            Some((_, advice)) => {
                name.error(format!("Doorstep has no `{}` directive", name.text)).help(*advice).only_here()
            }
            None => {
                let fault = name.error(format!("unknown directive `{}`", name.text));
                fault.help("`doorstep -plugins` lists the known ones").suggest(&name.text, self.names())
            }
        }
    }
}
