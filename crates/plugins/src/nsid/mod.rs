//! `nsid`: names this server to clients that ask (RFC 5001).

#[cfg(test)]
mod tests;

use doorstep_corefile::{Diagnostic, Directive};
use doorstep_server::{Link, Plugin, Request, Setup, Step};
use doorstep_wire::{Answer, OptionCode};

use crate::host::host_name;

/// Leaves room for other options and for records.
const MAX_LEN: usize = 1024;

pub struct Nsid(Vec<u8>);

impl Plugin for Nsid {
    fn setup(directives: &[Directive], setup: &mut Setup<'_>) -> Result<Option<Nsid>, Diagnostic> {
        let directive = setup.once(directives)?;
        directive.no_options()?;
        let words: Vec<_> = directive.args.iter().map(|word| word.text.as_str()).collect();
        let id = if words.is_empty() { host_name() } else { words.join(" ").into_bytes() };
        if id.len() > MAX_LEN {
            let fault = directive.name.error(format!("the identifier has {} bytes", id.len()));
            return Err(fault.help(format!("shorten it to {MAX_LEN}")));
        }
        Ok(Some(Nsid(id)))
    }

    fn on_query(&self, request: &mut Request, _: &mut Answer, _: Link<'_>) -> Step {
        if request.query.options.get(OptionCode::NSID).is_some() { Step::Review(0) } else { Step::Next }
    }

    fn on_answer(&self, _: u64, _: &mut Request, answer: &mut Answer, _: Link<'_>) {
        answer.options.retain(|code| code != OptionCode::NSID);
        answer.options.push(OptionCode::NSID, &self.0);
    }
}
