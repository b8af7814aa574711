//! `no_aaaa`: answers AAAA queries with no records, and with the rcode that A has.
//!
//! Saying that every name exists would end some resolvers' search early, and NXDOMAIN would make others drop good A
//! answers. The client is about to ask for A anyway, so learning the truth from it costs the upstream nothing.

mod metrics;
#[cfg(test)]
mod tests;

use doorstep_corefile::{Diagnostic, Directive};
use doorstep_server::{Link, Plugin, Remark, Request, Setup, Step};
use doorstep_wire::{Answer, Class, Flag, Name, Question, Rcode, Record, Rtype, Section};

use crate::hosts::Hosts;

pub struct NoAaaa {
    /// The server and the mailbox of a made-up SOA, which tell whoever reads it where it came from.
    origin: Name,
}

impl NoAaaa {
    fn concerns(request: &Request) -> bool {
        request.rtype() == Rtype::AAAA && request.query.question.class == Class::IN
    }

    fn is_in_hosts(request: &Request, link: Link<'_>) -> bool {
        link.plugin::<Hosts>().is_some_and(|hosts| hosts.has_ipv6(request.name()))
    }

    /// Turns a NOERROR or NXDOMAIN for A into a denial of AAAA.
    fn deny(&self, name: &Name, answer: &mut Answer, link: Link<'_>) {
        let given = answer.section(Section::Authority).find(|record| record.rtype() == Rtype::SOA);
        let has_addresses = answer.section(Section::Answer).any(|record| record.rtype() == Rtype::A);
        if given.is_some() && !has_addresses {
            return;
        }
        // Without addresses or an SOA, nothing says how long the answer holds.
        let ttls = answer.section(Section::Answer).map(|record| record.ttl());
        let ttl = ttls.min().filter(|_| has_addresses).unwrap_or(0);
        let soa = match given.and_then(|soa| soa.to_record()) {
            Some(soa) => Record { ttl: soa.ttl.min(ttl), ..soa },
            None => {
                let zone = Some(&link.route().zone).filter(|zone| name.is_within(zone)).unwrap_or(name);
                Record::soa(zone.clone(), ttl, &self.origin, &self.origin, [1, 7200, 1800, 86400, ttl])
            }
        };
        // An NXDOMAIN is about the end of its aliases, so those stay.
        if answer.rcode() == Rcode::NOERROR || has_addresses {
            answer.clear_records();
        }
        answer.push(Section::Authority, &soa);
    }
}

impl Plugin for NoAaaa {
    fn setup(directives: &[Directive], setup: &mut Setup<'_>) -> Result<Option<NoAaaa>, Diagnostic> {
        setup.bare(directives);
        Ok(Some(NoAaaa { origin: "no-aaaa.invalid".parse().expect("a valid name") }))
    }

    fn on_query(&self, request: &mut Request, _: &mut Answer, link: Link<'_>) -> Step {
        if !NoAaaa::concerns(request) || NoAaaa::is_in_hosts(request, link) {
            return Step::Next;
        }
        link.per_route(|route| metrics::SUPPRESSED.with(&[&route.server, &route.zone.to_string(), route.view()])).inc();
        request.replace_question(Question::new(request.name().clone(), Rtype::A), 0);
        Step::Review(0)
    }

    fn on_answer(&self, _: u64, request: &mut Request, answer: &mut Answer, link: Link<'_>) {
        request.restore_question();
        answer.set_question(&request.query.question);
        answer.set_flag(Flag::Truncated, false);
        // No signature covers a denial that was not asked for.
        answer.set_flag(Flag::AuthenticData, false);
        match answer.rcode() {
            Rcode::NOERROR | Rcode::NXDOMAIN => self.deny(request.name(), answer, link),
            _ => answer.clear_records(),
        }
    }

    fn explain(&self, request: &Request, link: Link<'_>) -> Vec<Remark> {
        let text = match NoAaaa::is_in_hosts(request, link) {
            true => "lets the query through, since `hosts` has an IPv6 address for the name",
            false => "asks for A instead, and answers with its rcode, an SOA and no address",
        };
        link.remark_if(NoAaaa::concerns(request), text)
    }
}
