use std::sync::Arc;

use doorstep_corefile::{Diagnostic, Directive};
use doorstep_server::{Filter, Setup, View};

use crate::common::expression::{Expression, Scope};

pub fn read(directives: &[Directive], setup: &mut Setup<'_>) -> Result<View, Diagnostic> {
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
        Expression::condition(option.at_least(1)?, None, setup)
    });
    let filter: Filter = Arc::new(move |request, link| {
        let scope = Scope { request, link, variables: &[], group: &|_| "" };
        conditions.iter().all(|condition| condition.holds(scope) == Ok(true))
    });
    Ok(View { name: name.text.clone(), span: directive.name.span.clone(), filter })
}
