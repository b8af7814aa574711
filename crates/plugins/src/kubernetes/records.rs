//! Writes the records of one name.

use std::net::IpAddr;

use doorstep_wire::{Answer, MAX_MESSAGE, Name, Record, Rtype, Section};
use smallvec::SmallVec;

/// Glue is optional, so it stops short of what would make even a TCP reply truncated.
const GLUE_LIMIT: usize = MAX_MESSAGE - 512;

pub struct Records<'a> {
    pub answer: &'a mut Answer,
    pub owner: &'a Name,
    /// The type that was asked for.
    pub rtype: Rtype,
    pub ttl: u32,
}

impl Records<'_> {
    /// Writes those of the asked family, each once.
    pub fn addresses(&mut self, addresses: impl Iterator<Item = IpAddr>) {
        let family = |address: &IpAddr| if address.is_ipv4() { Rtype::A } else { Rtype::AAAA };
        for address in distinct(addresses.filter(|address| family(address) == self.rtype)) {
            self.answer.push(Section::Answer, &Record::address(self.owner.clone(), self.ttl, address));
        }
    }

    /// A record whose data is one name.
    pub fn pointer(&mut self, rtype: Rtype, target: &Name) {
        self.answer.push(Section::Answer, &Record::new(self.owner.clone(), rtype, self.ttl, target.as_wire()));
    }

    /// Writes PTR records if they were asked for, and says whether there are any.
    pub fn reverse(&mut self, targets: impl Iterator<Item = Name>) -> bool {
        let targets = distinct(targets);
        if self.rtype == Rtype::PTR {
            targets.iter().for_each(|target| self.pointer(Rtype::PTR, target));
        }
        !targets.is_empty()
    }

    /// As in CoreDNS, the weights divide 100 among all pairs of address and port.
    pub fn services(&mut self, targets: impl Iterator<Item = (Name, u16, Option<IpAddr>)>) {
        let targets = distinct(targets);
        let weight = (100 / targets.len().max(1)).max(1) as u16;
        for same in targets.chunk_by(|a, b| (&a.0, a.1) == (&b.0, b.1)) {
            let (target, port, _) = &same[0];
            self.answer.push(Section::Answer, &Record::srv(self.owner.clone(), self.ttl, 0, weight, *port, target));
        }
        self.glue(targets.iter().filter_map(|(target, _, address)| Some((target, (*address)?))));
    }

    pub fn name_servers(&mut self, servers: &[(Name, IpAddr)]) {
        distinct(servers.iter().map(|(name, _)| name)).into_iter().for_each(|name| self.pointer(Rtype::NS, name));
        self.glue(servers.iter().map(|(name, address)| (name, *address)));
    }

    pub fn glue<'n>(&mut self, hosts: impl Iterator<Item = (&'n Name, IpAddr)>) {
        for (name, address) in distinct(hosts) {
            if self.answer.as_bytes().len() < GLUE_LIMIT {
                self.answer.push(Section::Additional, &Record::address(name.clone(), self.ttl, address));
            }
        }
    }
}

fn distinct<T: Ord>(items: impl Iterator<Item = T>) -> SmallVec<[T; 4]> {
    let mut items: SmallVec<[T; 4]> = items.collect();
    items.sort_unstable();
    items.dedup();
    items
}
