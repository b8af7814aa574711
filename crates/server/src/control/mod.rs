//! The control thread: start, reload and stop. Nothing here runs where queries are served.

mod failure;
mod listeners;
mod origin;
mod page;
mod reload;
mod signals;
mod stages;

use std::cell::{Cell, RefCell};
use std::os::fd::AsFd;
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

pub use failure::Failure;
pub use origin::Origin;
pub use reload::LoadState;
pub use signals::Signals;

use crate::metrics::{Counter, Family};
use crate::net::Heir;
use crate::net::socket::Inherited;
use crate::net::tcp::Migrant;
use crate::{Config, Handover, HttpView, ListenAddress, Loader, Page, budget, logging, net};
use listeners::Listeners;
use reload::Loading;
use stages::Stages;

static PANICS: Family<Counter> =
    Family::counter("coredns_panics_total", "Faults in Doorstep or a plugin that were survived.", &[]);
static PANIC_WARNING: logging::Throttle = logging::Throttle::new(Duration::from_secs(10));

/// How long a reload waits for new plugins to be ready while the old ones go on answering.
const READY_PATIENCE: Duration = Duration::from_secs(5);
/// Just over the longest that a query waits for upstreams by default.
const DRAIN_PATIENCE: Duration = Duration::from_millis(5500);
const POLL_INTERVAL: Duration = Duration::from_millis(10);

/// A running server. It lives on the thread of a [`net::runtime`].
pub struct Server {
    loader: Loader,
    origin: Origin,
    config: RefCell<Rc<Config>>,
    stages: RefCell<Stages>,
    listeners: RefCell<Listeners>,
    /// Held for the length of a reload.
    loading: tokio::sync::Mutex<Loading>,
    stopping: Cell<bool>,
    handover: Option<Rc<Handover>>,
}

impl Server {
    /// Loads the Corefile, and returns once its listeners serve.
    pub async fn start(loader: Loader, origin: Origin) -> Result<Rc<Server>, Failure> {
        Server::start_with(loader, origin, None).await
    }

    /// As [`Server::start`], but takes over from the process that `handover` leads to, and awaits a successor there.
    pub async fn start_with(
        loader: Loader,
        origin: Origin,
        handover: Option<Rc<Handover>>,
    ) -> Result<Rc<Server>, Failure> {
        logging::install();
        survive_panics();
        show_trouble_counters();
        net::descriptor_limit();
        let (config, stages, listeners, loading, stopping) = Default::default();
        let server = Rc::new(Server { loader, origin, config, stages, listeners, loading, stopping, handover });
        server.load_first().await?;
        Ok(server)
    }

    pub fn config(&self) -> Rc<Config> {
        self.config.borrow().clone()
    }

    /// True from a signal to stop, and while another process has the sockets.
    pub fn is_stopping(&self) -> bool {
        self.stopping.get()
    }

    /// Reloads as signals, timers and files call for it. Returns on a signal to stop.
    pub async fn run(self: &Rc<Self>, signals: &mut Signals) {
        let mut following = crate::Tasks::default();
        following.spawn(self.clone().follow_changes());
        while signals.next_is_reload().await {
            log::info!("SIGUSR1: reloading");
            let server = self.clone();
            tokio::task::spawn_local(async move { server.reload().await });
        }
    }

    /// Fails `ready`, and goes on serving for the configured `lameduck`.
    pub async fn serve_lameduck(&self) {
        self.stopping.set(true);
        let lameduck = self.config().lameduck();
        if !lameduck.is_zero() {
            log::info!("plugin/health: Going into lameduck mode for {lameduck:?}");
            tokio::time::sleep(lameduck).await;
        }
    }

    /// Takes no more queries, and returns once those already taken are answered.
    pub async fn drain(&self) {
        self.stopping.set(true);
        self.listeners.take().close();
        let mut transfers = self.handover.as_deref().map(Handover::close).unwrap_or_default();
        // The workers need a moment to take the queries that were queued.
        tokio::time::sleep(POLL_INTERVAL).await;
        let is_idle = || budget::WAITING.used() == 0 && budget::CLIENT_CONNECTIONS.used() == 0;
        let transferred = async { while transfers.join_next().await.is_some() {} };
        let _ = tokio::join!(wait_until(DRAIN_PATIENCE, is_idle), tokio::time::timeout(DRAIN_PATIENCE, transferred));
        net::visit_workers().await;
    }

    pub(crate) fn lend_sockets(&self) -> Vec<Arc<dyn AsFd>> {
        self.listeners.borrow_mut().lend()
    }

    pub(crate) fn adopt_connection(&self, migrant: Migrant) {
        self.listeners.borrow().adopt(migrant);
    }

    /// Leaves the sockets to another process. Queries already taken are still answered.
    pub(crate) async fn retire(&self, heir: Option<Heir>) {
        // A reload that is under way counts on the listeners that it found.
        let _no_reload = self.loading.lock().await;
        self.stopping.set(true);
        self.listeners.take().bequeath(heir);
    }

    /// Serves `config` when nothing is being served: at the start, and again after [`Server::retire`].
    pub(crate) async fn open(self: &Rc<Self>, config: Config, inherited: Inherited) -> Result<(), Failure> {
        self.stopping.set(false);
        self.apply(config, inherited).await
    }

    /// Switches to `config`, or else changes nothing.
    async fn apply(self: &Rc<Self>, mut config: Config, inherited: Inherited) -> Result<(), Failure> {
        let fresh = self.stages.borrow().carry_over(&mut config);
        let takes_over = inherited.len() > 0;
        let plan = self.listeners.borrow().plan(&config, inherited)?;
        let started = Stages::start(fresh);
        self.await_readiness(&config, &started, takes_over).await?;
        if self.stopping.get() {
            return Ok(());
        }
        logging::set_debug(config.blocks.iter().any(|block| block.settings.debug));
        self.stages.borrow_mut().replace(&config, started);
        self.config.replace(Rc::new(config));
        self.listeners.borrow_mut().switch(plan, self)
    }

    /// A start goes ahead once its `startup_timeout` is over, but neither a reload nor a handover trades a block that
    /// can answer for one that still cannot.
    async fn await_readiness(&self, config: &Config, started: &Stages, takes_over: bool) -> Result<(), Failure> {
        let (old, patience) = (self.config(), config.startup_timeout());
        if old.blocks.is_empty() && !takes_over {
            if !patience.is_zero() {
                wait_until(patience, || config.awaited().is_none()).await;
            }
            return Ok(());
        }
        wait_until(patience.max(READY_PATIENCE), || started.is_ready()).await;
        match config.awaited() {
            Some(stage) if old.awaited().is_none() => Err(Failure::not_ready(stage)),
            _ => Ok(()),
        }
    }

    fn page(&self, address: ListenAddress, path: &str) -> Page {
        let config = self.config();
        match config.endpoints().find(|endpoint| endpoint.address == address && endpoint.path == path) {
            Some(endpoint) => (endpoint.handler)(&HttpView { config: &config, stopping: self.stopping.get() }),
            None => Page::not_found(),
        }
    }
}

async fn wait_until(patience: Duration, done: impl Fn() -> bool) {
    let start = Instant::now();
    while !done() && start.elapsed() <= patience {
        tokio::time::sleep(POLL_INTERVAL).await;
    }
}

/// Prometheus sees no increase in a series that first appears after the trouble.
fn show_trouble_counters() {
    for refusal in [budget::Refusal::Full, budget::Refusal::Unfair] {
        budget::SHED.with(&[refusal.label()]);
        net::tcp::REFUSED.with(&[refusal.label()]);
    }
    budget::SHED.with(&["waiters"]);
    net::udp::UNSENT.with(&[]);
    logging::DROPPED.with(&[]);
}

/// A panic costs one query a SERVFAIL. Its message must not block on standard error either.
fn survive_panics() {
    let panics = PANICS.with(&[]);
    std::panic::set_hook(Box::new(move |panic| {
        panics.inc();
        PANIC_WARNING.warn(format_args!("recovered from a fault: {panic}"));
    }));
}
