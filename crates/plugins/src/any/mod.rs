//! `any`: gives ANY queries the short answer of RFC 8482.

#[cfg(test)]
mod tests;

use doorstep_corefile::{Diagnostic, Directive};
use doorstep_server::{Link, Plugin, Remark, Request, Setup, Step};
use doorstep_wire::{Answer, Rcode, Record, Rtype, Section};

/// CoreDNS's record, to the letter.
const HINFO: &[u8] = b"\x0dANY obsoleted\x0cSee RFC 8482";
const TTL: u32 = 8482;

pub struct Any;

impl Plugin for Any {
    fn setup(directives: &[Directive], setup: &mut Setup<'_>) -> Result<Option<Any>, Diagnostic> {
        setup.bare(directives);
        Ok(Some(Any))
    }

    fn on_query(&self, request: &mut Request, answer: &mut Answer, _: Link<'_>) -> Step {
        if request.rtype() != Rtype::ANY {
            return Step::Next;
        }
        answer.reset(&request.query.question, Rcode::NOERROR);
        answer.push(Section::Answer, &Record::new(request.name().clone(), Rtype::HINFO, TTL, HINFO));
        Step::Done
    }

    fn explain(&self, request: &Request, link: Link<'_>) -> Vec<Remark> {
        link.remark_if(request.rtype() == Rtype::ANY, "answers ANY with one HINFO record")
    }
}
