//! `cache`: stores answers finished, and serves them with a copy and a few patches.

mod entry;
mod inspect;
mod metrics;
mod setup;
mod snapshot;
mod store;
mod table;
#[cfg(test)]
mod tests;

use std::sync::Arc;
use std::time::Duration;

use doorstep_corefile::{Diagnostic, Directive};
use doorstep_server::{Link, Plugin, Remark, Request, Resolution, Setup, Step, Tasks};
use doorstep_wire::{Answer, Flag, Outcome, Rcode, Rtype};

use entry::{Entry, Key, Kind, Millis};
use metrics::Counters;
use setup::{Refresh, Settings};
use store::Store;

/// For an answer that has no TTL of its own to go by.
const FALLBACK_TTL: u32 = 5;
/// Longer than a refresh can take. It matters only if one is lost.
const REFRESH_GUARD: Millis = 30_000;

/// The notes of [`Step::Review`].
const MISS: u64 = 0;
const VERIFYING: u64 = 1;

pub struct Cache {
    settings: Settings,
    store: Arc<Store>,
}

/// What a stored answer allows.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Found {
    /// It is copied into the answer.
    Served { is_stale: bool, wants_refresh: bool },
    /// It has expired, and may be served only if a refresh fails.
    NeedsVerifying,
}

impl Plugin for Cache {
    fn setup(directives: &[Directive], setup: &mut Setup<'_>) -> Result<Option<Cache>, Diagnostic> {
        let settings = Settings::read(setup.once(directives)?, setup)?;
        let threads = setup.block.sockets.unwrap_or(1).min(doorstep_server::net::cores());
        setup.depend_on(&threads.to_be_bytes());
        setup.keeps_answers();
        let store = Store::new(settings.kinds.each_ref().map(|kind| kind.capacity), settings.stale_for(), threads);
        Ok(Some(Cache { settings, store: Arc::new(store) }))
    }

    fn start(self: Arc<Self>, _: &mut Tasks) {
        metrics::BUDGET_EVICTIONS.with(&[]);
        self.store.join_budget();
    }

    fn on_query(&self, request: &mut Request, answer: &mut Answer, link: Link<'_>) -> Step {
        if !self.takes(request) {
            return Step::Next;
        }
        let counters = self.counters(link);
        counters.requests.inc();
        let found = if request.has_own_subnet { None } else { self.look_up(request, answer, true) };
        let Some((kind, found)) = found else {
            counters.misses.inc();
            generalise(request);
            return Step::Review(MISS);
        };
        counters.hits[kind as usize].inc();
        match found {
            Found::Served { is_stale, wants_refresh } => {
                if is_stale {
                    counters.served_stale.inc();
                }
                if wants_refresh && self.refresh(request, link, || ()) {
                    counters.prefetches.inc();
                }
                Step::Done
            }
            Found::NeedsVerifying if self.settings.verify_timeout().is_some() => Step::Wait,
            Found::NeedsVerifying => {
                generalise(request);
                Step::Review(VERIFYING)
            }
        }
    }

    /// Verifies an expired answer, but waits only so long. The refresh goes on either way.
    fn resolve<'a>(&'a self, request: &'a mut Request, answer: &'a mut Answer, link: Link<'a>) -> Resolution<'a> {
        Box::pin(async move {
            let (done, refreshed) = tokio::sync::oneshot::channel::<()>();
            if request.may_wait() && self.refresh(request, link, || drop(done)) {
                let _ = tokio::time::timeout(self.settings.verify_timeout().unwrap_or_default(), refreshed).await;
            }
            if !self.serve_stored(request, answer, link) {
                generalise(request);
                link.next(request, answer).await;
                self.keep(request, answer, link);
            }
        })
    }

    fn on_answer(&self, note: u64, request: &mut Request, answer: &mut Answer, link: Link<'_>) {
        if !self.keep(request, answer, link) && note == VERIFYING {
            self.serve_stored(request, answer, link);
        }
    }

    fn explain(&self, request: &Request, _: Link<'_>) -> Vec<Remark> {
        let [success, denial] = &self.settings.kinds;
        let text =
            format!("keeps an answer for at most {} s, and a denial for at most {} s", success.max_ttl, denial.max_ttl);
        self.takes(request).then(|| Remark::new(&self.settings.span, text)).into_iter().collect()
    }

    fn export_state(&self) -> Vec<u8> {
        snapshot::write(&self.store)
    }

    fn import_state(&self, state: &[u8]) {
        snapshot::read(&self.store, state);
    }
}

impl Cache {
    /// A name that `rewrite` has moved out of the zones still counts as theirs.
    #[inline]
    fn takes(&self, request: &Request) -> bool {
        let zones = &self.settings.zones;
        let is_ours = self.settings.has_block_zones
            || zones.contains(request.name())
            || zones.contains(&request.first_question().name);
        is_ours && !matches!(request.rtype(), Rtype::AXFR | Rtype::IXFR)
    }

    #[inline]
    fn counters<'a>(&self, link: Link<'a>) -> &'a Counters {
        link.per_route(|route| Counters::new(route, &self.settings.zones, &self.store))
    }

    /// With `may_refresh`, this counts as a use, and claims the refresh that it calls for.
    #[inline]
    fn look_up(&self, request: &Request, answer: &mut Answer, may_refresh: bool) -> Option<(Kind, Found)> {
        let (settings, now) = (&self.settings, self.store.time_of(request.now));
        let (kind, found, ttl) = self.store.with_entry(&Key::of(request), now, |kind, entry| {
            let left = entry.seconds_left(now);
            let (is_stale, may_refresh) = (left == 0, may_refresh && now >= entry.refresh_after);
            let is_popular = settings.prefetch.as_ref().is_some_and(|prefetch| prefetch.is_due(entry, now));
            let wants_refresh = may_refresh && (is_stale || is_popular);
            let stale = settings.stale.as_ref().filter(|_| is_stale);
            if let Some(stale) = stale.filter(|stale| wants_refresh && stale.refresh != Refresh::Immediate) {
                // Without a pause between attempts, each query verifies, and they share one exchange.
                entry.refresh_after = if stale.recheck > 0 { now + REFRESH_GUARD } else { now };
                return (kind, Found::NeedsVerifying, None);
            }
            if wants_refresh {
                entry.refresh_after = now + REFRESH_GUARD;
            }
            answer.load(&request.query.question, entry.answer());
            let ttl = match stale {
                Some(stale) if stale.ttl > 0 || !settings.keep_ttl => stale.ttl,
                _ if settings.keep_ttl => entry.ttl,
                _ => left,
            };
            (kind, Found::Served { is_stale, wants_refresh }, Some(ttl))
        })?;
        if let Some(ttl) = ttl {
            answer.set_ttls(|_| ttl);
            // As in CoreDNS: some clients discard an answer that has neither AA nor RA.
            answer.set_flag(Flag::Authoritative, true);
        }
        Some((kind, found))
    }

    /// Answers with whatever is stored, fresh or stale. Returns whether there was anything.
    fn serve_stored(&self, request: &mut Request, answer: &mut Answer, link: Link<'_>) -> bool {
        let Some((_, Found::Served { is_stale, .. })) = self.look_up(request, answer, false) else { return false };
        self.counters(link).served_stale.add(is_stale.into());
        request.error = None;
        true
    }

    /// Fetches the answer anew in the background, then calls `done`. Returns false if no more queries may wait.
    #[cold]
    fn refresh(&self, request: &Request, link: Link<'_>, done: impl FnOnce() + 'static) -> bool {
        let started = link.spawn(request, async |request, link| {
            let Some(cache) = link.plugin::<Cache>() else { return };
            let mut answer = Answer::default();
            generalise(request);
            request.needs_whole_answer = true;
            link.next(request, &mut answer).await;
            cache.keep(request, &mut answer, link);
            done();
        });
        if !started {
            self.postpone_refresh(request, 0);
        }
        started
    }

    fn postpone_refresh(&self, request: &Request, pause: Millis) {
        let now = self.store.time_of(request.now);
        self.store.with_entry(&Key::of(request), now, |_, entry| entry.refresh_after = now + pause);
    }

    /// Sets a fresh answer's TTLs and stores it if it may be. Returns false if an older one should stand in for it.
    fn keep(&self, request: &Request, answer: &mut Answer, link: Link<'_>) -> bool {
        let (settings, outcome) = (&self.settings, answer.outcome());
        let is_denial =
            matches!(outcome, Outcome::NoData | Outcome::NoName | Outcome::BareNoName | Outcome::ServerError);
        let kind = if is_denial { Kind::Denial } else { Kind::Success };
        let limits = &settings.kinds[kind as usize];
        let lowest = answer.records().map(|record| record.ttl()).min().filter(|_| outcome != Outcome::Delegation);
        let ttl = match outcome {
            Outcome::ServerError => settings.servfail_ttl,
            _ => lowest.unwrap_or(FALLBACK_TTL).max(limits.min_ttl).min(limits.max_ttl),
        };
        answer.set_ttls(|_| ttl);
        if request.has_own_subnet {
            return true;
        }
        // They belong to one exchange, and a hit would not have them.
        answer.options.clear();

        let is_whole = request.error.is_none() && !request.silenced && !answer.flags().has(Flag::Truncated);
        let is_storable = match outcome {
            Outcome::Data | Outcome::NoData | Outcome::NoName => true,
            // Without RD these say only what the upstream would not look up, and must not reach other clients.
            Outcome::Delegation | Outcome::Empty | Outcome::ServerError => {
                request.query.flags.has(Flag::RecursionDesired)
            }
            Outcome::BareNoName | Outcome::Dangling | Outcome::OtherError => false,
        };
        let (key, now) = (Key::of(request), self.store.time_of(request.now));
        let is_verdict = request.error.is_none() && matches!(answer.rcode(), Rcode::NOERROR | Rcode::NXDOMAIN);
        let may_yield = !is_verdict || settings.prefers_positive && outcome != Outcome::Data;
        let yields =
            |entry: &mut Entry| entry.outcome == Outcome::Data || !is_verdict && entry.outcome != Outcome::ServerError;
        if may_yield && self.store.with_entry(&key, now, |_, entry| yields(entry)) == Some(true) {
            self.postpone_refresh(request, settings.stale.as_ref().map_or(0, |stale| stale.recheck));
            return false;
        }
        if is_whole && is_storable && ttl > 0 && !limits.disabled.contains(request.name()) {
            let evicted = self.store.insert(&key, kind, Entry::new(&key, answer.as_bytes(), outcome, now, ttl), now);
            self.counters(link).evictions[kind as usize].add(evicted.into());
        } else if settings.stale.is_some() || settings.prefetch.is_some() {
            self.store.remove(&key);
        }
        true
    }
}

/// Makes the query one whose answer suits every client that asks the same.
#[inline]
fn generalise(request: &mut Request) {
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
        for (code, data) in std::mem::take(&mut request.query.options).iter() {
            let wire = [[code.0, data.len() as u16].map(u16::to_be_bytes).as_flattened(), data].concat();
            if request.variant.windows(wire.len()).any(|window| window == wire) {
                request.query.options.push(code, data);
            }
        }
    }
}

fn millis(duration: Duration) -> Millis {
    duration.as_millis().min(i64::MAX as u128 / 4) as Millis
}
