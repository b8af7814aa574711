//! `log`: writes a line for each query.

mod class;
mod format;
mod setup;
#[cfg(test)]
mod tests;

use std::cell::RefCell;

use class::Class;
use doorstep_corefile::{Diagnostic, Directive, Span};
#[cfg(not(test))]
use doorstep_server::logging::line;
use doorstep_server::{Link, Plugin, Remark, Request, Setup, Step, Zones};
use doorstep_wire::{Answer, Name};
use format::Format;

#[cfg(test)]
use crate::testing::line;

thread_local! {
    static LINE: RefCell<String> = const { RefCell::new(String::new()) };
}

#[derive(Default)]
pub struct Log {
    rules: Vec<Rule>,
    zones: Zones,
    /// For each of `zones`, the first rule that names it.
    rule_of_zone: Vec<usize>,
}

struct Rule {
    span: Span,
    format: Format,
    /// Empty for all.
    classes: Vec<Class>,
}

impl Log {
    /// The first line that covers a name decides, not the closest.
    fn rule_for(&self, name: &Name) -> Option<usize> {
        match self.rules.len() {
            1 => self.zones.contains(name).then_some(0),
            _ => self.zones.positions_of(name).map(|position| self.rule_of_zone[position]).min(),
        }
    }
}

impl Plugin for Log {
    fn setup(directives: &[Directive], setup: &mut Setup<'_>) -> Result<Option<Log>, Diagnostic> {
        let mut log = Log::default();
        setup.each(directives, |setup, directive| setup::add_rule(&mut log, directive, setup));
        Ok(Some(log))
    }

    fn on_query(&self, request: &mut Request, _: &mut Answer, _: Link<'_>) -> Step {
        self.rule_for(request.name()).map_or(Step::Next, |rule| Step::Review(rule as u64))
    }

    fn on_answer(&self, rule: u64, request: &mut Request, answer: &mut Answer, link: Link<'_>) {
        let rule = &self.rules[rule as usize];
        if rule.classes.is_empty() || rule.classes.contains(&class::classify(request, answer).0) {
            LINE.with_borrow_mut(|text| {
                text.clear();
                rule.format.write(request, answer, link, text);
                line(text);
            });
        }
    }

    fn explain(&self, request: &Request, _: Link<'_>) -> Vec<Remark> {
        let remark = |rule: &Rule| {
            let classes: Vec<_> = rule.classes.iter().map(|class| class.name()).collect();
            match classes.as_slice() {
                [] => Remark::new(&rule.span, "logs the query"),
                _ => Remark::new(&rule.span, format!("logs the query if its class is {}", classes.join(" or "))),
            }
        };
        self.rule_for(request.name()).map(|rule| remark(&self.rules[rule])).into_iter().collect()
    }
}
