//! `dns64`: makes AAAA records out of A records, for clients behind NAT64 (RFC 6147).

mod metrics;
mod setup;
#[cfg(test)]
mod tests;

use doorstep_corefile::{Diagnostic, Directive};
use doorstep_server::{Link, Plugin, Remark, Request, Resolution, Setup, Step};
use doorstep_wire::{Answer, Class, Flag, Question, Rcode, Rtype, Section};
use ipnet::Ipv6Net;

/// The longest TTL if the empty AAAA answer had no SOA (RFC 6147, section 5.1.7).
const TTL_WITHOUT_SOA: u32 = 600;
/// This byte of an address stays zero (RFC 6052, section 2.2).
const RESERVED_BYTE: usize = 8;

pub struct Dns64 {
    prefix: Ipv6Net,
    translate_all: bool,
    allow_ipv4: bool,
}

impl Dns64 {
    fn concerns(&self, request: &Request) -> bool {
        request.rtype() == Rtype::AAAA
            && request.query.question.class == Class::IN
            && (self.allow_ipv4 || request.client.is_ipv6())
    }

    fn replaces(&self, answer: &Answer) -> bool {
        // A truncated answer may have lost its AAAA records.
        let may_have_aaaa = answer.flags().has(Flag::Truncated)
            || answer.section(Section::Answer).any(|record| record.rtype() == Rtype::AAAA);
        answer.rcode() != Rcode::NXDOMAIN && (self.translate_all || !may_have_aaaa)
    }

    fn embed(&self, ipv4: &[u8]) -> [u8; 16] {
        let mut bytes = self.prefix.network().octets();
        let places = (usize::from(self.prefix.prefix_len() / 8)..16).filter(|&at| at != RESERVED_BYTE);
        places.zip(ipv4).for_each(|(at, &byte)| bytes[at] = byte);
        bytes
    }

    /// Turns `answer`, to the AAAA `question`, into the translation of `ipv4`.
    fn translate(&self, question: &Question, answer: &mut Answer, ipv4: &Answer) {
        let soa = answer.section(Section::Authority).find(|record| record.rtype() == Rtype::SOA);
        let longest_ttl = soa.map_or(TTL_WITHOUT_SOA, |soa| soa.ttl());
        let mut sections = ipv4.sections();
        let covers_a = Rtype::A.to_int().to_be_bytes();
        sections.answer.retain(|record| record.rtype != Rtype::RRSIG || !record.data.starts_with(&covers_a));
        for record in sections.answer.iter_mut().filter(|record| record.rtype == Rtype::A) {
            (record.rtype, record.ttl) = (Rtype::AAAA, record.ttl.min(longest_ttl));
            record.data = self.embed(&record.data)[..].into();
        }
        answer.copy_from(ipv4);
        answer.set_flag(Flag::Authoritative, false);
        answer.set_flag(Flag::AuthenticData, false);
        answer.rebuild(question, &sections);
    }
}

impl Plugin for Dns64 {
    fn setup(directives: &[Directive], setup: &mut Setup<'_>) -> Result<Option<Dns64>, Diagnostic> {
        Ok(Some(setup::read(directives, setup)))
    }

    fn on_query(&self, request: &mut Request, _: &mut Answer, _: Link<'_>) -> Step {
        if self.concerns(request) { Step::Review(0) } else { Step::Next }
    }

    fn on_answer(&self, _: u64, request: &mut Request, answer: &mut Answer, _: Link<'_>) {
        if !request.silenced && self.replaces(answer) {
            request.wait_after_review();
        }
    }

    fn resolve<'a>(&'a self, request: &'a mut Request, answer: &'a mut Answer, link: Link<'a>) -> Resolution<'a> {
        Box::pin(async move {
            let ipv4 = link.lookup(request, Question::new(request.name().clone(), Rtype::A)).await;
            self.translate(&request.query.question, answer, &ipv4);
            if answer.rcode() == Rcode::NOERROR {
                request.error = None;
                link.per_route(|route| metrics::TRANSLATED.with(&[&route.server])).inc();
            }
        })
    }

    fn explain(&self, request: &Request, link: Link<'_>) -> Vec<Remark> {
        let unless = if self.translate_all { "" } else { ", unless the name has AAAA records" };
        link.remark_if(self.concerns(request), format!("answers with the A records inside {}{unless}", self.prefix))
    }
}
