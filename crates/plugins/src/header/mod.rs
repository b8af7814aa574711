//! `header`: sets and clears flags of queries and replies.

mod setup;
#[cfg(test)]
mod tests;

use doorstep_corefile::{Diagnostic, Directive, Span};
use doorstep_server::{Link, Plugin, Remark, Request, Setup, Step};
use doorstep_wire::{Answer, Flag};

#[derive(Default)]
pub struct Header {
    query: Vec<Rule>,
    response: Vec<Rule>,
}

struct Rule {
    flag: Flag,
    on: bool,
    span: Span,
}

impl Plugin for Header {
    fn setup(directives: &[Directive], setup: &mut Setup<'_>) -> Result<Option<Header>, Diagnostic> {
        Ok(Some(setup::read(directives, setup)))
    }

    fn on_query(&self, request: &mut Request, _: &mut Answer, _: Link<'_>) -> Step {
        self.query.iter().for_each(|rule| request.query.flags.set(rule.flag, rule.on));
        if self.response.is_empty() { Step::Next } else { Step::Review(0) }
    }

    fn on_answer(&self, _: u64, request: &mut Request, answer: &mut Answer, _: Link<'_>) {
        for rule in &self.response {
            answer.set_flag(rule.flag, rule.on);
            answer.override_echo(&request.query, rule.flag, rule.on);
        }
    }

    fn explain(&self, _: &Request, _: Link<'_>) -> Vec<Remark> {
        let rules =
            self.query.iter().map(|rule| (rule, "query")).chain(self.response.iter().map(|rule| (rule, "reply")));
        let remark = |(rule, message): (&Rule, &str)| {
            let verb = if rule.on { "sets" } else { "clears" };
            Remark::new(&rule.span, format!("{verb} {} in the {message}", rule.span.text().to_uppercase()))
        };
        rules.map(remark).collect()
    }
}
