//! `bufsize`: caps the size of datagrams, towards the upstream and towards the client.

mod setup;
#[cfg(test)]
mod tests;

use doorstep_corefile::{Diagnostic, Directive};
use doorstep_server::{Link, Plugin, Remark, Request, Setup, Step};
use doorstep_wire::Answer;

pub struct Bufsize(u16);

impl Plugin for Bufsize {
    fn setup(directives: &[Directive], setup: &mut Setup<'_>) -> Result<Option<Bufsize>, Diagnostic> {
        setup::read(directives, setup).map(Some)
    }

    fn on_query(&self, request: &mut Request, _: &mut Answer, _: Link<'_>) -> Step {
        if let Some(edns) = &mut request.query.edns {
            edns.udp_size = edns.udp_size.min(self.0);
        }
        Step::Next
    }

    fn explain(&self, request: &Request, link: Link<'_>) -> Vec<Remark> {
        let lowers = request.query.edns.is_some_and(|edns| edns.udp_size > self.0);
        link.remark_if(lowers, format!("lowers the datagram size to {} bytes", self.0))
    }
}
