//! `chaos`: answers the TXT queries of class CH that ask who a server is.

mod setup;
#[cfg(test)]
mod tests;

use doorstep_corefile::{Diagnostic, Directive};
use doorstep_server::{Link, Plugin, Remark, Request, Setup, Step};
use doorstep_wire::{Answer, Class, Rcode, Record, Rtype, Section};

pub struct Chaos {
    version: Vec<u8>,
    host: Vec<u8>,
    authors: Vec<Vec<u8>>,
}

impl Chaos {
    fn texts(&self, request: &Request) -> Option<&[Vec<u8>]> {
        if request.query.question.class != Class::CH || request.rtype() != Rtype::TXT {
            return None;
        }
        match request.name().as_wire() {
            b"\x07version\x04bind\0" | b"\x07version\x06server\0" => Some(std::slice::from_ref(&self.version)),
            b"\x08hostname\x04bind\0" | b"\x02id\x06server\0" => Some(std::slice::from_ref(&self.host)),
            b"\x07authors\x04bind\0" => Some(&self.authors),
            _ => None,
        }
    }
}

impl Plugin for Chaos {
    fn setup(directives: &[Directive], setup: &mut Setup<'_>) -> Result<Option<Chaos>, Diagnostic> {
        setup::read(directives, setup).map(Some)
    }

    fn on_query(&self, request: &mut Request, answer: &mut Answer, _: Link<'_>) -> Step {
        let Some(texts) = self.texts(request) else { return Step::Next };
        answer.reset(&request.query.question, Rcode::NOERROR);
        for text in texts {
            answer.push(Section::Answer, &Record { class: Class::CH, ..Record::txt(request.name().clone(), 0, text) });
        }
        Step::Done
    }

    fn explain(&self, request: &Request, link: Link<'_>) -> Vec<Remark> {
        link.remark_if(self.texts(request).is_some(), "answers with what it knows about this server")
    }
}
