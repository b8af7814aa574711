//! `whoami`: tells a client its address, port and transport.

#[cfg(test)]
mod tests;

use doorstep_corefile::{Diagnostic, Directive};
use doorstep_server::{Link, Plugin, Remark, Request, Setup, Step, Transport};
use doorstep_wire::{Answer, Name, Rcode, Record, Section};

pub struct Whoami;

impl Plugin for Whoami {
    fn setup(directives: &[Directive], setup: &mut Setup<'_>) -> Result<Option<Whoami>, Diagnostic> {
        setup.bare(directives);
        Ok(Some(Whoami))
    }

    fn on_query(&self, request: &mut Request, answer: &mut Answer, _: Link<'_>) -> Step {
        request.begin_answer(answer, Rcode::NOERROR);
        answer.push(Section::Additional, &Record::address(request.name().clone(), 0, request.client.ip()));
        let label = if request.transport == Transport::Tcp { "_tcp" } else { "_udp" };
        // The longest names have no room for another label.
        if let Ok(service) = Name::under([label], request.name()) {
            answer.push(Section::Additional, &Record::srv(service, 0, 0, 0, request.client.port(), &Name::root()));
        }
        Step::Done
    }

    fn explain(&self, _: &Request, link: Link<'_>) -> Vec<Remark> {
        link.remark_if(true, "answers with the client's own address and port")
    }
}
