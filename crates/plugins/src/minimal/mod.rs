//! `minimal`: strips the authority and additional sections from answers that do not need them.

#[cfg(test)]
mod tests;

use doorstep_corefile::{Diagnostic, Directive};
use doorstep_server::{Link, Plugin, Remark, Request, Setup, Step};
use doorstep_wire::{Answer, Outcome, Section};

pub struct Minimal;

impl Plugin for Minimal {
    fn setup(directives: &[Directive], setup: &mut Setup<'_>) -> Result<Option<Minimal>, Diagnostic> {
        setup.bare(directives);
        Ok(Some(Minimal))
    }

    fn on_query(&self, _: &mut Request, _: &mut Answer, _: Link<'_>) -> Step {
        Step::Review(0)
    }

    fn on_answer(&self, _: u64, _: &mut Request, answer: &mut Answer, _: Link<'_>) {
        let has_more = answer.count(Section::Authority) + answer.count(Section::Additional) > 0;
        if has_more && matches!(answer.outcome(), Outcome::Data | Outcome::Dangling | Outcome::Empty) {
            answer.keep_answer_section();
        }
    }

    fn explain(&self, _: &Request, link: Link<'_>) -> Vec<Remark> {
        link.remark_if(true, "strips the authority and additional sections, except from a denial or a referral")
    }
}
