//! `blocklist`: answers for listed domains and their subdomains in place of their own servers.

mod format;
mod list;
mod names;
mod setup;

use std::net::IpAddr;
use std::sync::Arc;

use doorstep::plugin::corefile::{Diagnostic, Directive};
use doorstep::plugin::metrics::{Counter, Family, Gauge};
use doorstep::plugin::wire::{Answer, Class, Name, OptionCode, Rcode, Record, Section};
use doorstep::plugin::{Link, Plugin, Registry, Remark, Request, Setup, Step, Tasks};
use list::Domains;

static BLOCKED: Family<Counter> =
    Family::counter("doorstep_blocklist_blocked_total", "Queries for blocked names.", &["server", "zone", "view"]);
static ENTRIES: Family<Gauge> = Family::gauge("doorstep_blocklist_entries", "Domains that a file lists.", &["file"]);

/// The extended error Blocked (RFC 8914, section 4.16).
const BLOCKED_CODE: u16 = 15;

/// The built-in directives and this one. In front of `cache`, a changed list holds at once and costs no cached answer.
pub fn registry() -> Registry {
    doorstep::registry().with_before::<Blocklist>("blocklist", "cache")
}

pub struct Blocklist {
    blocked: Domains,
    allowed: Domains,
    rcode: Rcode,
    addresses: Vec<IpAddr>,
    ttl: u32,
    /// The server and the mailbox of a made-up SOA, which tell whoever reads it where it came from.
    origin: Name,
}

impl Blocklist {
    fn write_answer(&self, request: &Request, answer: &mut Answer, zone: &Name) {
        if self.rcode == Rcode::REFUSED {
            return answer.reset(&request.query.question, self.rcode);
        }
        request.begin_answer(answer, self.rcode);
        if request.query.question.class != Class::IN {
            return;
        }
        let records = self.addresses.iter().map(|&address| Record::address(request.name().clone(), self.ttl, address));
        for record in records.filter(|record| record.rtype == request.rtype()) {
            answer.push(Section::Answer, &record);
        }
        // No cache keeps a denial without an SOA.
        if answer.count(Section::Answer) == 0 {
            let zone = if request.name().is_within(zone) { zone.clone() } else { Name::root() };
            let soa = Record::soa(zone, self.ttl, &self.origin, &self.origin, [1, 7200, 1800, 86400, self.ttl]);
            answer.push(Section::Authority, &soa);
        }
    }
}

impl Plugin for Blocklist {
    fn setup(lines: &[Directive], setup: &mut Setup<'_>) -> Result<Option<Blocklist>, Diagnostic> {
        setup::read(lines, setup).map(Some)
    }

    fn on_query(&self, request: &mut Request, answer: &mut Answer, link: Link<'_>) -> Step {
        let count = link.per_route(|route| BLOCKED.with(&[&route.server, &route.zone.to_string(), route.view()]));
        if self.blocked.find(request.name()).is_none() || self.allowed.find(request.name()).is_some() {
            return Step::Next;
        }
        count.inc();
        self.write_answer(request, answer, &link.route().zone);
        answer.options.push(OptionCode::EXTENDED_ERROR, &BLOCKED_CODE.to_be_bytes());
        Step::Done
    }

    fn start(self: Arc<Self>, _: &mut Tasks) {
        for (file, count) in self.blocked.files().chain(self.allowed.files()) {
            // The series ends with this plugin, in case a reload drops the file.
            let plugin = Arc::downgrade(&self);
            ENTRIES.watch(&[file], move || plugin.upgrade().map(|_| count as f64));
        }
    }

    fn explain(&self, request: &Request, _: Link<'_>) -> Vec<Remark> {
        let name = request.name();
        let remark = |blocked: list::Match<'_>| match self.allowed.find(name) {
            Some(allowed) => Remark::new(allowed.span(), format!("lets {name} through, since {allowed} as allowed")),
            None => Remark::new(blocked.span(), format!("blocks {name}, since {blocked}")),
        };
        Vec::from_iter(self.blocked.find(name).map(remark))
    }
}
