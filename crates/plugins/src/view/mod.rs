//! `view`: makes a block take only the queries for which its expressions hold.

#[cfg(test)]
mod tests;

use std::sync::Arc;

use doorstep_corefile::{Diagnostic, Directive};
use doorstep_server::{Filter, Plugin, Request, Setup};

use crate::expression::{Expression, Scope};

pub struct View {
    name: String,
}

impl Plugin for View {
    fn setup(directives: &[Directive], setup: &mut Setup<'_>) -> Result<Option<View>, Diagnostic> {
        let directive = setup.once(directives)?;
        let [name] = directive.exactly()?;
        if directive.options.is_empty() {
            setup.report(name.warning("this view takes every query").help("add a `{ }` block with an `expr` line"));
        }
        let conditions = setup.each(&directive.options, |setup, option| {
            if option.name.text != "expr" {
                return Err(directive.unknown_option(option, &["expr"]));
            }
            option.no_options()?;
            let condition = Expression::compile(option.at_least(1)?, None, setup)?;
            condition.doubt().into_iter().for_each(|warning| setup.report(warning));
            Ok(condition)
        });
        let filter: Filter = Arc::new(move |request, link| {
            let scope = Scope { request, link, variables: &[], group: &|_| "" };
            conditions.iter().all(|condition| condition.holds(scope) == Ok(true))
        });
        let (name, span) = (name.text.clone(), directive.name.span.clone());
        setup.block.view = Some(doorstep_server::View { name: name.clone(), span, filter });
        Ok(Some(View { name }))
    }

    fn metadata(&self, _: &Request, label: &str) -> Option<String> {
        (label == "view/name").then(|| self.name.clone())
    }
}
