//! `nsid`: names this server to clients that ask (RFC 5001).

mod setup;
#[cfg(test)]
mod tests;

use doorstep_corefile::{Diagnostic, Directive};
use doorstep_server::{Link, Plugin, Request, Setup, Step};
use doorstep_wire::{Answer, OptionCode};

pub struct Nsid(Vec<u8>);

impl Plugin for Nsid {
    fn setup(directives: &[Directive], setup: &mut Setup<'_>) -> Result<Option<Nsid>, Diagnostic> {
        setup::read(directives, setup).map(Some)
    }

    fn on_query(&self, request: &mut Request, _: &mut Answer, _: Link<'_>) -> Step {
        if request.query.options.get(OptionCode::NSID).is_some() { Step::Review(0) } else { Step::Next }
    }

    fn on_answer(&self, _: u64, _: &mut Request, answer: &mut Answer, _: Link<'_>) {
        answer.options.retain(|code| code != OptionCode::NSID);
        answer.options.push(OptionCode::NSID, &self.0);
    }
}
