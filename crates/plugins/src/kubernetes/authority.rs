//! What `kubernetes` and `k8s_external` do alike around a lookup: aliases, denials and the time before the first sync.

use doorstep_cluster::{Index, Snapshot};
use doorstep_corefile::{Diagnostic, Directive, Span};
use doorstep_server::{Link, Remark, Request, Setup, Step, Zones};
use doorstep_wire::{Answer, Flag, Name, Question, Rcode, Record, Rtype, Section};
use smallvec::SmallVec;

use super::records::Records;
use super::reverse::is_reverse;

const DEFAULT_TTL: u32 = 5;
const MAX_TTL: u32 = 3600;

/// A longer chain inside one zone is taken for a loop.
const MAX_ALIASES: usize = 10;

/// What a zone has under a name.
pub enum Found {
    Nothing,
    /// The name exists, and its records of the asked type, if any, are written.
    Name,
    Alias(Name),
    /// Records are written that point at a name whose addresses are elsewhere.
    Glueless,
}

impl Found {
    pub fn exists_if(exists: bool) -> Found {
        if exists { Found::Name } else { Found::Nothing }
    }
}

/// The zones of a directive, and the options that both directives have.
pub struct Authority {
    pub zones: Zones,
    pub fallthrough: Zones,
    pub ttl: u32,
    span: Span,
}

/// A way to give the cluster's objects names.
pub trait Naming {
    fn authority(&self) -> &Authority;

    /// `labels` are those of `records.owner` in front of `zone`.
    fn find(&self, index: &Index, zone: &Name, labels: &[&str], records: &mut Records<'_>) -> Found;

    fn soa(&self, zone: &Name, serial: u32) -> Record;

    /// Whether a name could be one that the cluster has, so that asking elsewhere before the first sync is of no use.
    fn is_own(&self, _labels: &[&str]) -> bool {
        false
    }
}

impl Authority {
    pub fn new(directive: &Directive, setup: &Setup<'_>) -> Result<Authority, Diagnostic> {
        let (zones, span) = (setup.zones(&directive.args)?, directive.name.span.clone());
        Ok(Authority { zones, fallthrough: Zones::default(), ttl: DEFAULT_TTL, span })
    }

    /// Reads `ttl` or `fallthrough`.
    pub fn read_option(&mut self, option: &Directive, setup: &Setup<'_>) -> Result<(), Diagnostic> {
        match (option.name.text.as_str(), &*option.args) {
            ("ttl", [word]) if setup.is_placeholder(word) => {}
            ("ttl", _) => self.ttl = option.exactly::<1>()?[0].integer(0..=MAX_TTL)?,
            _ => self.fallthrough = crate::common::fallthrough::parse(option, setup)?,
        }
        Ok(())
    }

    pub fn explain(&self, request: &Request, source: &str) -> Vec<Remark> {
        let Some(zone) = self.zones.find(request.name()) else { return Vec::new() };
        let otherwise = if self.fallthrough.contains(request.name()) { "is passed on" } else { "gets NXDOMAIN" };
        let text = format!("answers {zone} from {source}, with a TTL of {} s; an unknown name {otherwise}", self.ttl);
        vec![Remark::new(&self.span, text)]
    }

    /// Where PTR records point: the first zone that is not a reverse zone.
    pub fn domain(&self) -> Option<&Name> {
        self.zones.as_slice().iter().find(|zone| !is_reverse(zone))
    }
}

/// Answers from `index`. After [`Step::Wait`] call [`complete`], and after [`Step::Review`] call [`review`].
pub fn serve(
    naming: &impl Naming,
    index: impl FnOnce() -> Option<Snapshot>,
    request: &mut Request,
    answer: &mut Answer,
) -> Step {
    let Authority { zones, fallthrough, ttl, .. } = naming.authority();
    let Some(zone) = zones.find(request.name()) else { return Step::Next };
    if matches!(request.rtype(), Rtype::AXFR | Rtype::IXFR) {
        answer.reset(&request.query.question, Rcode::REFUSED);
        return Step::Done;
    }
    let Some(index) = index().filter(|index| index.is_synced()) else {
        if fallthrough.contains(request.name()) && !naming.is_own(&labels(request.name(), zone)) {
            return Step::Review(0);
        }
        return fail_unsynced(naming, zone, request, answer);
    };

    request.begin_answer(answer, Rcode::NOERROR);
    let (rtype, mut alias) = (request.rtype(), None);
    let deny = |answer: &mut Answer, rcode| {
        answer.set_rcode(rcode);
        answer.push(Section::Authority, &naming.soa(zone, index.serial()));
        Step::Done
    };
    for aliases in 0..=MAX_ALIASES {
        let owner = alias.as_ref().unwrap_or(request.name());
        if rtype == Rtype::SOA && owner == zone {
            answer.push(Section::Answer, &naming.soa(zone, index.serial()));
            return Step::Done;
        }
        let found = naming.find(&index, zone, &labels(owner, zone), &mut Records { answer, owner, rtype, ttl: *ttl });
        match found {
            Found::Nothing if fallthrough.contains(owner) => return if aliases == 0 { Step::Next } else { Step::Wait },
            Found::Nothing => return deny(answer, Rcode::NXDOMAIN),
            Found::Name if answer.count(Section::Answer) == aliases => return deny(answer, Rcode::NOERROR),
            Found::Name => return Step::Done,
            Found::Glueless => return Step::Wait,
            Found::Alias(target) => {
                Records { answer, owner, rtype, ttl: *ttl }.pointer(Rtype::CNAME, &target);
                if matches!(rtype, Rtype::CNAME | Rtype::ANY) {
                    return Step::Done;
                }
                if zones.find(&target) != Some(zone) {
                    return Step::Wait;
                }
                alias = Some(target);
            }
        }
    }
    answer.clear_records();
    deny(answer, Rcode::NOERROR)
}

/// Asks the server about the name that the last record of `answer` points at.
pub async fn complete(request: &mut Request, answer: &mut Answer, link: Link<'_>) {
    let last = answer.section(Section::Answer).last().and_then(|record| Some((record.rtype(), record.target()?)));
    let Some((pointer, target)) = last else { return };
    if pointer != Rtype::CNAME {
        for rtype in [Rtype::A, Rtype::AAAA] {
            let found = link.lookup(request, Question::new(target.clone(), rtype)).await;
            let addresses = found.sections().answer.into_iter().filter(|record| record.rtype == rtype);
            addresses.for_each(|record| answer.push(Section::Additional, &Record { name: target.clone(), ..record }));
        }
        return;
    }
    // If this server does not resolve the target, the client has to.
    let Ok(found) = link.try_lookup(request, Question::new(target, request.rtype())).await else { return };
    let sections = found.sections();
    match found.rcode() {
        Rcode::REFUSED => return,
        Rcode::NOERROR | Rcode::NXDOMAIN => answer.set_rcode(found.rcode()),
        _ => {
            request.fail(answer, Rcode::SERVFAIL, "the target of an alias could not be resolved");
            return;
        }
    }
    answer.set_flag(Flag::Truncated, found.flags().has(Flag::Truncated));
    sections.answer.iter().for_each(|record| answer.push(Section::Answer, record));
    if found.rcode() == Rcode::NXDOMAIN {
        sections.authority.iter().for_each(|record| answer.push(Section::Authority, record));
    }
}

/// Before the first sync, only the cluster itself could deny a name that fell through.
pub fn review(naming: &impl Naming, request: &mut Request, answer: &mut Answer) {
    if let (Rcode::NXDOMAIN, Some(zone)) = (answer.rcode(), naming.authority().zones.find(request.name())) {
        fail_unsynced(naming, zone, request, answer);
    }
}

fn fail_unsynced(naming: &impl Naming, zone: &Name, request: &mut Request, answer: &mut Answer) -> Step {
    request.fail(answer, Rcode::SERVFAIL, "the Kubernetes API has not been read yet");
    answer.set_flag(Flag::Authoritative, true);
    answer.push(Section::Authority, &naming.soa(zone, 0));
    Step::Done
}

/// A label that is not text becomes an empty one, which names nothing.
pub fn labels<'a>(name: &'a Name, zone: &Name) -> SmallVec<[&'a str; 8]> {
    name.labels_under(zone).into_iter().flatten().map(|label| str::from_utf8(label).unwrap_or_default()).collect()
}

/// The SOA record of a zone whose server and mailbox are named by labels in front of it.
pub fn soa(zone: &Name, ttl: u32, server: &[&str], mailbox: &[&str], serial: u32, minimum: u32) -> Record {
    let [server, mailbox] = [server, mailbox].map(|labels| Name::under(labels, zone).unwrap_or_else(|_| zone.clone()));
    Record::soa(zone.clone(), ttl, &server, &mailbox, [serial, 7200, 1800, 86400, minimum])
}
