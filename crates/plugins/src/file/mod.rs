//! `file`: serves zones from zone files.

mod generate;
mod reader;
mod search;
mod setup;
#[cfg(test)]
mod tests;
mod zone;

use std::sync::Arc;

use doorstep_corefile::{Diagnostic, Directive, Span};
use doorstep_server::{Link, Plugin, Remark, Request, Resolution, Setup, Step, Zones};
use doorstep_wire::{Answer, Class, Flag, Outcome, Question, Rcode, Record, Rtype, Section};
use search::{End, Place, Search};
use zone::Zone;

#[derive(Default)]
pub struct File {
    origins: Zones,
    /// One for each of `origins`.
    served: Vec<Served>,
}

struct Served {
    /// `None` while the file is missing.
    zone: Option<Arc<Zone>>,
    span: Span,
    fallthrough: Zones,
}

impl Served {
    fn falls_through(&self, end: &End<'_>, request: &Request, answer: &Answer) -> bool {
        let is_unknown = matches!(end, End::NoName | End::Empty) && answer.count(Section::Answer) == 0;
        is_unknown && self.fallthrough.contains(request.name())
    }
}

impl File {
    /// The longest zone for the request. DS records come from the parent zone, if that is here too.
    fn served(&self, request: &Request) -> Option<&Served> {
        let question = &request.query.question;
        let of_class = |zone: &Zone| question.class == zone.class || question.class == Class::ANY;
        let holding = self.origins.positions_of(&question.name).map(|position| &self.served[position]);
        let mut holding = holding.filter(|served| served.zone.as_deref().is_none_or(of_class));
        let longest = holding.next()?;
        let is_parents = question.rtype == Rtype::DS && self.origins.find(&question.name) == Some(&question.name);
        Some(holding.next().filter(|_| is_parents).unwrap_or(longest))
    }

    fn zone(&self, request: &Request) -> Option<&Zone> {
        self.served(request)?.zone.as_deref()
    }
}

fn is_transfer(request: &Request) -> bool {
    matches!(request.rtype(), Rtype::AXFR | Rtype::IXFR)
}

/// Whether a record is, or signs, an NSEC record.
fn is_proof(record: &Record) -> bool {
    let signs_nsec = record.rtype == Rtype::RRSIG && record.data.starts_with(&Rtype::NSEC.to_int().to_be_bytes());
    signs_nsec || record.rtype == Rtype::NSEC
}

impl Plugin for File {
    fn setup(directives: &[Directive], setup: &mut Setup<'_>) -> Result<Option<File>, Diagnostic> {
        let mut file = File::default();
        setup.each(directives, |setup, directive| setup::add(&mut file, directive, setup));
        Ok(Some(file))
    }

    fn on_query(&self, request: &mut Request, answer: &mut Answer, link: Link<'_>) -> Step {
        let is_last = || link.route().block.chain.last().is_some_and(|stage| stage.name == "file");
        let served = match self.served(request) {
            Some(served) if !is_transfer(request) => served,
            None if !is_last() => return Step::Next,
            _ => return request.decline(answer, Rcode::REFUSED),
        };
        let Some(zone) = &served.zone else { return request.fail(answer, Rcode::SERVFAIL, "the zone file is missing") };
        match Search::run(zone, request, answer) {
            (_, End::Elsewhere(_)) => Step::Wait,
            (_, end) if served.falls_through(&end, request, answer) => Step::Next,
            (search, end) => {
                search.finish(&end, answer);
                Step::Done
            }
        }
    }

    /// Completes an alias that leads out of the zone. The rcode is that of its target (RFC 6604, section 3).
    fn resolve<'a>(&'a self, request: &'a mut Request, answer: &'a mut Answer, link: Link<'a>) -> Resolution<'a> {
        Box::pin(async move {
            let Some(zone) = self.zone(request) else { return };
            let (search, End::Elsewhere(name)) = Search::run(zone, request, answer) else { return };
            let found = link.lookup(request, Question { name: name.clone(), ..request.query.question }).await;
            let (outcome, mut sections) = (found.outcome(), found.sections());
            sections.answer.iter().for_each(|record| answer.push(Section::Answer, record));
            match outcome {
                Outcome::NoData | Outcome::NoName => search.add_proofs(answer),
                Outcome::BareNoName => search.finish(&End::NoName, answer),
                Outcome::Empty => search.finish(&End::NoData, answer),
                _ => {
                    search.finish(&End::Elsewhere(name), answer);
                    sections.authority.retain(is_proof);
                }
            }
            let own = answer.sections().authority;
            let authority = sections.authority.iter().filter(|record| !own.contains(record));
            authority.for_each(|record| answer.push(Section::Authority, record));
            let additional = sections.additional.iter().filter(|record| record.name.is_within(&zone.origin));
            additional.for_each(|record| answer.push(Section::Additional, record));
            if matches!(found.rcode(), Rcode::NXDOMAIN | Rcode::SERVFAIL) {
                answer.set_rcode(found.rcode());
            }
            if found.flags().has(Flag::Truncated) {
                answer.set_flag(Flag::Truncated, true);
            }
        })
    }

    fn metadata(&self, request: &Request, label: &str) -> Option<String> {
        let zone = (label == "zone/wildcard").then(|| self.zone(request))??;
        let Place::Wildcard(node) = zone.locate(request.name(), request.rtype()) else { return None };
        Some(zone.name(node).to_string())
    }

    fn explain(&self, request: &Request, _: Link<'_>) -> Vec<Remark> {
        let Some(served) = self.served(request) else { return Vec::new() };
        let remark = |text: &str| vec![Remark::new(&served.span, text)];
        let zone = match &served.zone {
            _ if is_transfer(request) => return remark("refuses zone transfers"),
            None => return remark("answers from this file, or with SERVFAIL while it is missing, as it is here"),
            Some(zone) => zone,
        };
        let mut answer = Answer::default();
        match Search::run(zone, request, &mut answer).1 {
            end if served.falls_through(&end, request, &answer) => {
                remark("has no records for the name, and falls through")
            }
            End::Data(_) => remark(&format!("answers from the zone `{}`", zone.origin)),
            End::NoData | End::Empty => remark("has the name, but no record of this type"),
            End::NoName => remark("has no such name, and answers NXDOMAIN"),
            End::Referral(cut) => remark(&format!("refers to the name servers of `{}`", zone.name(cut))),
            End::Elsewhere(name) => remark(&format!("has an alias, and looks up its target `{name}`")),
            End::Failure(rcode) => remark(&format!("has aliases that cannot be followed, and answers {rcode}")),
        }
    }
}
