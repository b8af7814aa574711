//! `local`: answers for `localhost` and the reverse zones that never leave a machine.

mod metrics;
mod setup;
#[cfg(test)]
mod tests;

use std::net::{Ipv4Addr, Ipv6Addr};
use std::sync::Arc;

use doorstep_corefile::{Diagnostic, Directive};
use doorstep_server::{Link, Plugin, Remark, Request, Setup, Step, Tasks, Zones};
use doorstep_wire::{Answer, Name, Rcode, Record, Rtype, Section};

const TTL: u32 = 604_800;

pub struct Local {
    zones: Zones,
    localhost: Name,
    mailbox: Name,
    loopback_reverse: Name,
    /// Whether `localhost.example.org` is taken for `localhost`.
    takes_prefix: bool,
}

impl Local {
    /// Whether `name` is `localhost`, or stands for it.
    fn is_loopback(&self, name: &Name) -> bool {
        name.is_within(&self.localhost) || self.takes_prefix && name.as_wire().starts_with(b"\x09localhost")
    }

    /// The zone that answers for `name`. Each stand-in for `localhost` is its own.
    fn zone<'a>(&'a self, name: &'a Name) -> Option<&'a Name> {
        if self.is_loopback(name) { Some(name) } else { self.zones.find(name) }
    }
}

impl Plugin for Local {
    fn setup(directives: &[Directive], setup: &mut Setup<'_>) -> Result<Option<Local>, Diagnostic> {
        let name = |text: &str| text.parse::<Name>().expect("a valid name");
        Ok(Some(Local {
            zones: ["0.in-addr.arpa", "127.in-addr.arpa", "255.in-addr.arpa"].map(name).into_iter().collect(),
            localhost: name("localhost"),
            mailbox: name("root.localhost"),
            loopback_reverse: Name::reverse(Ipv4Addr::LOCALHOST.into()),
            takes_prefix: setup::takes_prefix(directives, setup),
        }))
    }

    fn start(self: Arc<Self>, _: &mut Tasks) {
        metrics::LOCALHOST.with(&[]);
    }

    fn on_query(&self, request: &mut Request, answer: &mut Answer, link: Link<'_>) -> Step {
        let name = request.name();
        let Some(zone) = self.zone(name) else { return Step::Next };
        let is_loopback = self.is_loopback(name);
        let is_stand_in = is_loopback && *name != self.localhost;
        if is_stand_in {
            link.per_route(|_| metrics::LOCALHOST.with(&[])).inc();
        }
        let (is_apex, is_reverse) = (name == zone && !is_stand_in, *name == self.loopback_reverse);
        let soa = Record::soa(zone.clone(), TTL, &self.localhost, &self.mailbox, [1, 0, 0, 0, TTL]);
        let pointer = |rtype| Record::new(name.clone(), rtype, TTL, self.localhost.as_wire());
        let (section, record) = match request.rtype() {
            Rtype::A if is_loopback => {
                (Section::Answer, Record::address(name.clone(), TTL, Ipv4Addr::LOCALHOST.into()))
            }
            Rtype::AAAA if is_loopback => {
                (Section::Answer, Record::address(name.clone(), TTL, Ipv6Addr::LOCALHOST.into()))
            }
            Rtype::SOA if is_apex => (Section::Answer, soa),
            Rtype::NS if is_apex => (Section::Answer, pointer(Rtype::NS)),
            Rtype::PTR if is_reverse => (Section::Answer, pointer(Rtype::PTR)),
            _ => (Section::Authority, soa),
        };
        let rcode = if name == zone || is_reverse { Rcode::NOERROR } else { Rcode::NXDOMAIN };
        answer.reset(&request.query.question, rcode);
        answer.push(section, &record);
        Step::Done
    }

    fn explain(&self, request: &Request, link: Link<'_>) -> Vec<Remark> {
        link.remark_if(self.zone(request.name()).is_some(), "takes the name for one of this machine's own")
    }
}
