//! Decides which answers are stored, and for how long.

use doorstep_server::{Link, Request};
use doorstep_wire::{Answer, Flag, Outcome, Rcode};

use super::Cache;
use super::entry::{Entry, Key, Kind};

/// For an answer that has no TTL of its own to go by.
const FALLBACK_TTL: u32 = 5;

impl Cache {
    /// Sets a fresh answer's TTLs and stores it if it may be. Returns false if an older one should stand in for it.
    pub(super) fn keep(&self, request: &Request, answer: &mut Answer, link: Link<'_>) -> bool {
        let (settings, outcome) = (&self.settings, answer.outcome());
        let kind = kind_of(outcome);
        let limits = &settings.kinds[kind as usize];
        let ttl = match outcome {
            Outcome::ServerError => settings.servfail_ttl,
            _ => own_ttl(answer, outcome).unwrap_or(FALLBACK_TTL).max(limits.min_ttl).min(limits.max_ttl),
        };
        answer.set_ttls(|_| ttl);
        if request.has_own_subnet {
            return true;
        }
        // They belong to one exchange, and a hit would not have them.
        answer.options.clear();

        if self.yields_to_stored(request, answer, outcome) {
            self.postpone_refresh(request, settings.stale.as_ref().map_or(0, |stale| stale.recheck));
            return false;
        }
        let (key, now) = (Key::of(request), self.store.time_of(request.now));
        if is_storable(request, answer, outcome) && ttl > 0 && !limits.disabled.contains(request.name()) {
            let evicted = self.store.insert(&key, kind, Entry::new(&key, answer.as_bytes(), outcome, now, ttl), now);
            self.counters(link).evictions[kind as usize].add(evicted.into());
        } else if settings.stale.is_some() || settings.prefetch.is_some() {
            self.store.remove(&key);
        }
        true
    }

    /// A failure yields to all but a stored failure. Under `prefer_positive`, all but records yield to stored records.
    fn yields_to_stored(&self, request: &Request, answer: &Answer, outcome: Outcome) -> bool {
        let (key, now) = (Key::of(request), self.store.time_of(request.now));
        let stored = || self.store.with_entry(&key, now, |_, entry| entry.outcome);
        if request.error.is_some() || !matches!(answer.rcode(), Rcode::NOERROR | Rcode::NXDOMAIN) {
            stored().is_some_and(|stored| stored != Outcome::ServerError)
        } else {
            self.settings.prefers_positive && outcome != Outcome::Data && stored() == Some(Outcome::Data)
        }
    }
}

fn kind_of(outcome: Outcome) -> Kind {
    match outcome {
        Outcome::NoData | Outcome::NoName | Outcome::BareNoName | Outcome::ServerError => Kind::Denial,
        _ => Kind::Success,
    }
}

/// The lowest TTL. As in CoreDNS, an SOA's minimum is for the zone's own server to apply (RFC 2308, section 3).
fn own_ttl(answer: &Answer, outcome: Outcome) -> Option<u32> {
    answer.records().map(|record| record.ttl()).min().filter(|_| outcome != Outcome::Delegation)
}

fn is_storable(request: &Request, answer: &Answer, outcome: Outcome) -> bool {
    if request.error.is_some() || request.declined || request.silenced || answer.flags().has(Flag::Truncated) {
        return false;
    }
    match outcome {
        Outcome::Data | Outcome::NoData | Outcome::NoName => true,
        // Without RD these say only what the upstream would not look up, and must not reach other clients.
        Outcome::Delegation | Outcome::Empty | Outcome::ServerError => request.query.flags.has(Flag::RecursionDesired),
        Outcome::BareNoName | Outcome::Dangling | Outcome::OtherError => false,
    }
}

/// Makes the query one whose answer suits every client that asks the same.
#[inline]
pub fn generalise(request: &mut Request) {
    if request.has_own_subnet {
        return;
    }
    request.will_be_stored = true;
    // Later clients may want to know that the upstream checked the answer. The reply shows AD only to them.
    if !request.query.flags.has(Flag::CheckingDisabled) {
        request.query.flags.set(Flag::AuthenticData, true);
    }
    if !request.query.options.is_empty() {
        // Only what the Corefile added is part of the key. A client's own options could vary the answer for all.
        request.drop_client_options();
    }
}
