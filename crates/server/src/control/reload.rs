//! Reads the Corefile again, when a signal, the `reload` timer or a changed data file calls for it.

use std::mem::take;
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use doorstep_corefile::Source;

use super::origin::Reading;
use super::{Failure, Server};
use crate::config::{Parts, WatchedFile};
use crate::metrics::{Counter, Family, Gauge};
use crate::{Loaded, ReloadTimer};

static FAILED: Family<Counter> =
    Family::counter("coredns_reload_failed_total", "Reloads that left the old configuration serving.", &[]);
static VERSION: Family<Gauge> =
    Family::gauge("coredns_reload_version_info", "The hash of the Corefile being served.", &["hash", "value"]);
static LAST_SUCCESSFUL: Family<Gauge> = Family::gauge(
    "doorstep_reload_last_successful",
    "1 unless the Corefile or a file that it names was last refused.",
    &[],
);

/// How often timers and watched files are considered.
const TICK: Duration = Duration::from_millis(500);

#[derive(Default)]
pub(super) struct Loading {
    serving: Option<Arc<Reading>>,
    parts: Arc<Parts>,
    /// Each with when it was last looked at.
    files: Vec<(WatchedFile, Instant)>,
    last_failure: Option<String>,
    loaded: Option<Instant>,
    last_reload: Option<Instant>,
}

/// What is being served, and how the last reload went.
pub struct LoadState {
    pub source: Arc<Source>,
    pub hash: String,
    pub loaded: Instant,
    pub last_reload: Option<Instant>,
    /// Why that one failed, if it did.
    pub failure: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Cause {
    Signal,
    Timer,
    DataFile,
}

impl Server {
    pub(super) async fn load_first(self: &Rc<Self>) -> Result<(), Failure> {
        FAILED.with(&[]);
        let reading = self.origin.read(&self.loader)?;
        let loaded = self.loader.load_parsed(&reading.source, &reading.parsed);
        self.adopt(&mut *self.loading.lock().await, reading, loaded).await
    }

    /// Loads the Corefile anew. If that fails, the log says why and the old configuration goes on.
    pub async fn reload(self: &Rc<Self>) {
        self.reload_for(Cause::Signal).await;
    }

    /// Waits for a reload that is under way.
    pub async fn load_state(&self) -> LoadState {
        let loading = self.loading.lock().await;
        let (serving, loaded) = loading.serving.as_ref().zip(loading.loaded).expect("a server has loaded a Corefile");
        let (source, hash) = (serving.source.clone(), serving.hash.clone());
        LoadState { source, hash, loaded, last_reload: loading.last_reload, failure: loading.last_failure.clone() }
    }

    pub(super) async fn follow_changes(self: Rc<Self>) {
        let mut planned: Option<(ReloadTimer, Instant)> = None;
        loop {
            let timer = self.config().reload_timer();
            if planned.map(|(timer, _)| timer) != timer {
                let wait = |timer: ReloadTimer| {
                    timer.interval - timer.jitter + timer.jitter.mul_f64(rand::random_range(0.0..2.0))
                };
                planned = timer.map(|timer| (timer, Instant::now() + wait(timer)));
            }
            tokio::time::sleep(TICK).await;
            if self.take_file_changes().await {
                self.reload_for(Cause::DataFile).await;
            }
            if planned.take_if(|(_, due)| *due <= Instant::now()).is_some() {
                self.reload_for(Cause::Timer).await;
            }
        }
    }

    async fn take_file_changes(&self) -> bool {
        let (mut loading, now) = (self.loading.lock().await, Instant::now());
        let mut changed = false;
        for (file, looked) in loading.files.iter_mut().filter(|(file, looked)| now - *looked >= file.interval) {
            *looked = now;
            changed |= file.take_change();
        }
        changed
    }

    async fn reload_for(self: &Rc<Self>, cause: Cause) {
        let mut loading = self.loading.lock().await;
        let (loader, origin, serving) = (self.loader.clone(), self.origin.clone(), loading.serving.clone());
        let (has_failed, parts) = (loading.last_failure.is_some(), loading.parts.clone());
        // A large load must not hold up probes and scrapes either.
        let loaded = tokio::task::spawn_blocking(move || {
            // Only `reload` and the signal take up an edited Corefile.
            let reading =
                serving.clone().filter(|_| cause == Cause::DataFile).map_or_else(|| origin.read(&loader), Ok)?;
            let is_same = serving.is_some_and(|serving| serving.hash == reading.hash) && !reading.parsed.has_errors();
            let is_needed = cause != Cause::Timer || !is_same || has_failed;
            Ok::<_, Failure>(is_needed.then(|| (loader.load_after(&parts, &reading.source, &reading.parsed), reading)))
        });
        let outcome = match loaded.await {
            Ok(Ok(None)) => return,
            Ok(Ok(Some((loaded, reading)))) => {
                self.adopt(&mut loading, reading, loaded).await.map_err(|failure| failure.to_string())
            }
            Ok(Err(failure)) => Err(failure.to_string()),
            Err(panic) => Err(panic.to_string()),
        };
        loading.last_reload = Some(Instant::now());
        match outcome {
            Ok(()) => log::info!("Reloading complete"),
            // The timer tries again each time, in case the cause lay outside the file, but reports only news.
            Err(why) if cause == Cause::Timer && loading.last_failure.as_ref() == Some(&why) => {}
            Err(why) => {
                log::error!("Reload failed, so the old configuration still serves: {why}");
                FAILED.with(&[]).inc();
                LAST_SUCCESSFUL.set(&[], 0.0);
                loading.last_failure = Some(why);
            }
        }
    }

    async fn adopt(
        self: &Rc<Self>,
        loading: &mut Loading,
        reading: Arc<Reading>,
        mut loaded: Loaded,
    ) -> Result<(), Failure> {
        if loaded.has_errors() {
            return Err(Failure::Faults(loaded.diagnostics));
        }
        let (files, parts) = (take(&mut loaded.config.files), take(&mut loaded.config.parts).into());
        match self.handover.as_ref().filter(|_| loading.serving.is_none()) {
            Some(handover) => handover.open(self, loaded.config).await?,
            None => self.apply(loaded.config, Default::default()).await?,
        }
        loaded.diagnostics.iter().for_each(|warning| log::warn!("{warning}"));
        if self.config().reload_timer().is_some() {
            log::info!("plugin/reload: Running configuration SHA512 = {}", reading.hash);
        }
        VERSION.clear();
        VERSION.set(&["sha512", &reading.hash], 1.0);
        LAST_SUCCESSFUL.set(&[], 1.0);
        let files = files.into_iter().map(|file| (file, Instant::now())).collect();
        *loading = Loading { serving: Some(reading), parts, files, loaded: Some(Instant::now()), ..Loading::default() };
        Ok(())
    }
}
