//! Answers a question from a zone (RFC 1034, section 4.3.2; RFC 4035, section 3.1; RFC 4592; RFC 6672).

use doorstep_server::Request;
use doorstep_wire::{Answer, Flag, Name, Rcode, Record, Rtype, Section};
use indexmap::IndexSet;
use smallvec::SmallVec;

use super::zone::{APEX, Node, Stored, Zone, is_of_apex};

/// As many as CoreDNS follows within a zone.
const MAX_ALIASES: usize = 10;
const YXDOMAIN: Rcode = Rcode(6);

/// Where a name lies in a zone.
#[derive(Clone, Copy)]
pub enum Place {
    At(Node),
    Wildcard(Node),
    /// At or below a delegation.
    Delegated(Node),
    /// Below a DNAME.
    Redirected(Node),
    /// Below this node, which is the last that exists.
    Missing(Node),
}

/// Where a search stops.
pub enum End<'z> {
    Data(&'z [Stored]),
    NoData,
    /// The name exists only for the sake of the zone, or of the names below it.
    Empty,
    NoName,
    Referral(Node),
    /// An alias leads to a name that has no records of its own in this zone.
    Elsewhere(Name),
    Failure(Rcode),
}

impl Zone {
    /// `name` must lie within the zone.
    pub fn locate(&self, name: &Name, rtype: Rtype) -> Place {
        let below: SmallVec<[_; 8]> =
            name.suffixes().take_while(|wire| wire.len() > self.origin.as_wire().len()).collect();
        let mut node = APEX;
        for (left, wire) in below.iter().enumerate().rev() {
            if self.has(node, Rtype::DNAME) {
                return Place::Redirected(node);
            }
            let Some(child) = self.find(wire) else {
                let mut wildcard = SmallVec::<[u8; 72]>::from_slice(b"\x01*");
                wildcard.extend_from_slice(&wire[usize::from(wire[0]) + 1..]);
                return self.find(&wildcard).map_or(Place::Missing(node), Place::Wildcard);
            };
            node = child;
            // A delegation's DS records are the parent's own.
            if self.has(node, Rtype::NS) && (left > 0 || rtype != Rtype::DS) {
                return Place::Delegated(node);
            }
        }
        Place::At(node)
    }
}

pub struct Search<'z> {
    zone: &'z Zone,
    signed: bool,
    /// The owners of the NSEC records that the answer needs.
    proofs: SmallVec<[Node; 4]>,
}

impl<'z> Search<'z> {
    /// Starts the answer and fills its answer section. [`Search::finish`] adds the rest.
    pub fn run(zone: &'z Zone, request: &Request, answer: &mut Answer) -> (Search<'z>, End<'z>) {
        let mut search = Search { zone, signed: request.query.dnssec_ok(), proofs: SmallVec::new() };
        request.begin_answer(answer, Rcode::NOERROR);
        let end = search.follow(request.name().clone(), request.rtype(), answer);
        (search, end)
    }

    fn follow(&mut self, mut name: Name, rtype: Rtype, answer: &mut Answer) -> End<'z> {
        let zone = self.zone;
        for aliases in 0..=MAX_ALIASES {
            let place = name.is_within(&zone.origin).then(|| zone.locate(&name, rtype));
            let step = match place {
                // Another zone or directive of this server may know it better.
                Some(Place::Wildcard(_) | Place::Missing(_)) if aliases > 0 => Err(End::Elsewhere(name)),
                Some(Place::At(node)) if aliases > 0 && zone.is_bare(node) && !zone.has(node, rtype) => {
                    Err(End::Elsewhere(name))
                }
                None => Err(End::Elsewhere(name)),
                Some(Place::At(node)) => self.visit(node, &name, rtype, answer),
                Some(Place::Wildcard(node)) => {
                    self.prove(|| name.clone());
                    self.visit(node, &name, rtype, answer)
                }
                Some(Place::Delegated(cut)) => Err(End::Referral(cut)),
                Some(Place::Redirected(node)) => self.redirect(node, &name, rtype, answer),
                Some(Place::Missing(encloser)) => {
                    self.prove(|| name.clone());
                    self.prove(|| Name::under(["*"], &zone.name(encloser)).unwrap_or_default());
                    Err(End::NoName)
                }
            };
            match step {
                Ok(target) => name = target,
                Err(end) => return end,
            }
        }
        End::Failure(Rcode::SERVFAIL)
    }

    /// Adds what a node has for the question, under `name`. Gives the name to go on with, or the end.
    fn visit(&mut self, node: Node, name: &Name, rtype: Rtype, answer: &mut Answer) -> Result<Name, End<'z>> {
        let zone = self.zone;
        let add = |stored| answer.push(Section::Answer, &zone.record(stored, name.clone()));
        let signatures = zone.records(node).iter().filter(|stored| stored.rtype == Rtype::RRSIG);
        if rtype == Rtype::RRSIG && signatures.clone().next().is_some() {
            signatures.for_each(add);
            return Err(End::Data(&[]));
        }
        let aliases = zone.set(node, Rtype::CNAME, self.signed);
        let stands_beside_alias = matches!(rtype, Rtype::CNAME | Rtype::NSEC) || is_of_apex(node, rtype);
        if let Some(alias) = aliases.first().filter(|_| !stands_beside_alias) {
            aliases.iter().for_each(add);
            return zone.target(alias).ok_or(End::Failure(Rcode::SERVFAIL));
        }
        let found = zone.set(node, rtype, self.signed);
        found.iter().for_each(add);
        if !found.is_empty() {
            return Err(End::Data(found));
        }
        self.prove(|| zone.name(node));
        Err(if zone.is_bare(node) && zone.name(node) == *name { End::Empty } else { End::NoData })
    }

    fn redirect(&self, node: Node, name: &Name, rtype: Rtype, answer: &mut Answer) -> Result<Name, End<'z>> {
        let (zone, owner) = (self.zone, self.zone.name(node));
        let stored = &self.add(Section::Answer, node, Rtype::DNAME, answer)[0];
        let (labels, suffix) =
            name.labels_under(&owner).zip(zone.target(stored)).ok_or(End::Failure(Rcode::SERVFAIL))?;
        let target = Name::under(labels, &suffix).map_err(|_| End::Failure(YXDOMAIN))?;
        let alias = Record { rtype: Rtype::CNAME, data: target.as_wire().into(), ..zone.record(stored, name.clone()) };
        answer.push(Section::Answer, &alias);
        if rtype == Rtype::CNAME { Err(End::Data(&[])) } else { Ok(target) }
    }

    fn prove(&mut self, name: impl FnOnce() -> Name) {
        let proof = self.signed.then(|| self.zone.denial(&name())).flatten();
        self.proofs.extend(proof.filter(|node| !self.proofs.contains(node)));
    }

    fn add(&self, section: Section, node: Node, rtype: Rtype, answer: &mut Answer) -> &'z [Stored] {
        let set = self.zone.set(node, rtype, self.signed);
        set.iter().for_each(|stored| answer.push(section, &self.zone.record(stored, self.zone.name(node))));
        set
    }

    pub fn add_proofs(&self, answer: &mut Answer) {
        for &node in &self.proofs {
            self.add(Section::Authority, node, Rtype::NSEC, answer);
        }
    }

    /// Sets the rcode, and fills the authority and additional sections.
    pub fn finish(&self, end: &End<'z>, answer: &mut Answer) {
        let mut pointers: &[Stored] = &[];
        match *end {
            End::Data(found) => {
                if found.first().is_none_or(|stored| stored.rtype != Rtype::NS) {
                    self.add(Section::Authority, APEX, Rtype::NS, answer);
                }
                pointers = found;
            }
            End::Elsewhere(_) => _ = self.add(Section::Authority, APEX, Rtype::NS, answer),
            End::NoData | End::Empty | End::NoName => {
                answer.set_rcode(if matches!(end, End::NoName) { Rcode::NXDOMAIN } else { Rcode::NOERROR });
                self.add(Section::Authority, self.zone.soa.unwrap_or(APEX), Rtype::SOA, answer);
            }
            End::Referral(cut) => {
                answer.set_flag(Flag::Authoritative, answer.count(Section::Answer) > 0);
                pointers = self.add(Section::Authority, cut, Rtype::NS, answer);
                if self.signed && self.add(Section::Authority, cut, Rtype::DS, answer).is_empty() {
                    self.add(Section::Authority, cut, Rtype::NSEC, answer);
                }
            }
            End::Failure(rcode) => {
                if rcode == Rcode::SERVFAIL {
                    answer.clear_records();
                    answer.set_flag(Flag::Authoritative, false);
                }
                return answer.set_rcode(rcode);
            }
        }
        self.add_proofs(answer);
        self.add_addresses(pointers, answer);
    }

    fn add_addresses(&self, pointers: &[Stored], answer: &mut Answer) {
        let hosts = pointers.iter().filter(|stored| !matches!(stored.rtype, Rtype::CNAME | Rtype::DNAME));
        let mut nodes = hosts.filter_map(|stored| self.zone.find(self.zone.target(stored)?.as_wire())).peekable();
        if nodes.peek().is_some() {
            for node in nodes.collect::<IndexSet<_>>() {
                self.add(Section::Additional, node, Rtype::A, answer);
                self.add(Section::Additional, node, Rtype::AAAA, answer);
            }
        }
    }
}
