//! Serves stored answers, and refreshes those that are stale or popular.

use doorstep_server::{Link, Request};
use doorstep_wire::{Answer, Flag};

use super::Cache;
use super::entry::{Key, Kind, Millis};
use super::keep::generalise;
use super::setup::Refresh;

/// Longer than a refresh can take. It matters only if one is lost.
const REFRESH_GUARD: Millis = 30_000;

/// What a stored answer allows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Found {
    /// It is copied into the answer.
    Served { is_stale: bool, wants_refresh: bool },
    /// It has expired, and may be served only if a refresh fails.
    NeedsVerifying,
}

impl Cache {
    /// With `may_refresh`, this counts as a use, and claims the refresh that it calls for.
    #[inline]
    pub(super) fn look_up(&self, request: &Request, answer: &mut Answer, may_refresh: bool) -> Option<(Kind, Found)> {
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
            answer.load_pieces(&request.query.question, entry.answer());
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
    pub(super) fn serve_stored(&self, request: &mut Request, answer: &mut Answer, link: Link<'_>) -> bool {
        let Some((_, Found::Served { is_stale, .. })) = self.look_up(request, answer, false) else { return false };
        self.counters(link).served_stale.add(is_stale.into());
        request.error = None;
        true
    }

    /// Fetches the answer anew in the background, then calls `done`. Returns false if no more queries may wait.
    #[cold]
    pub(super) fn refresh(&self, request: &Request, link: Link<'_>, done: impl FnOnce() + 'static) -> bool {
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

    pub(super) fn postpone_refresh(&self, request: &Request, pause: Millis) {
        let now = self.store.time_of(request.now);
        self.store.with_entry(&Key::of(request), now, |_, entry| entry.refresh_after = now + pause);
    }
}
