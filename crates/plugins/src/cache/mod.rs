//! `cache`: stores answers finished, and serves them with a copy and a few patches.

mod entry;
mod inspect;
mod keep;
mod lookup;
mod metrics;
mod setup;
mod snapshot;
mod store;
mod table;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use doorstep_corefile::{Diagnostic, Directive};
use doorstep_server::{Link, Plugin, Remark, Request, Resolution, Setup, Step, Tasks};
use doorstep_wire::{Answer, Rtype};

use keep::generalise;
use lookup::Found;
use metrics::Counters;
use setup::Settings;
use store::Store;

/// The notes of [`Step::Review`].
const MISS: u64 = 0;
const VERIFYING: u64 = 1;

pub struct Cache {
    settings: Settings,
    store: Arc<Store>,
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
                // A truncated reply would cost the stale answer, and bring no other.
                request.needs_whole_answer = true;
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
}
