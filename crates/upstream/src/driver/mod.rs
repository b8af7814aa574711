//! Runs one forwarder's engine on one thread, with real sockets and the real clock.

mod datagram;
mod sockets;
mod stream;

use std::cell::{Cell, RefCell};
use std::net::Ipv4Addr;
use std::pin::pin;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use ahash::AHashMap;
use doorstep_wire::Query;
use tokio::sync::{Notify, watch};
use tokio::task::{JoinSet, spawn_local};

use crate::engine::{Ask, Engine, Sharing};
use crate::forwarder::Shared;
use crate::health;
use crate::ticket::Ticket;
use sockets::Sockets;

thread_local! {
    /// By the address of their forwarder's shared part, which each keeps alive.
    static DRIVERS: RefCell<AHashMap<*const Shared, Rc<Driver>>> = RefCell::default();
}

pub struct Driver {
    pub shared: Arc<Shared>,
    engine: RefCell<Engine<Sockets>>,
    has_news: Notify,
    /// Bytes read from connections since the last dispatch. Their waiters have mostly not had a turn yet.
    backlog: Cell<usize>,
}

impl Driver {
    /// The driver ends, and closes its sockets, when `alive` is dropped.
    pub fn of_this_thread(shared: &Arc<Shared>, alive: &watch::Sender<()>) -> Rc<Driver> {
        let start = || {
            let driver = Rc::new_cyclic(|driver| {
                let engine =
                    Engine::new(shared.clone(), Sockets::new(shared.clone(), driver.clone()), rand::make_rng());
                Driver { shared: shared.clone(), engine: engine.into(), has_news: Notify::new(), backlog: 0.into() }
            });
            let (running, mut alive) = (driver.clone(), alive.subscribe());
            spawn_local(async move {
                tokio::select! { () = running.run() => {}, _ = alive.changed() => {} }
                DRIVERS.with_borrow_mut(|drivers| drivers.remove(&Arc::as_ptr(&running.shared)));
            });
            driver
        };
        DRIVERS.with_borrow_mut(|drivers| drivers.entry(Arc::as_ptr(shared)).or_insert_with(start).clone())
    }

    pub fn ask(&self, ask: &Ask<'_>) -> Ticket {
        self.tell(|engine, now| engine.ask(ask, now))
    }

    pub fn probe(&self, upstream: usize, query: &Query) -> Ticket {
        let stream = self.shared.settings.force_tcp;
        self.ask(&Ask {
            query,
            client: Ipv4Addr::UNSPECIFIED.into(),
            stream,
            sharing: Sharing::Never,
            probe: Some(upstream),
        })
    }

    /// Gives the engine an event. It dispatches after the other tasks that are ready, so that their events batch up.
    fn tell<T>(&self, event: impl FnOnce(&mut Engine<Sockets>, Instant) -> T) -> T {
        self.has_news.notify_one();
        event(&mut self.engine.borrow_mut(), Instant::now())
    }

    async fn run(self: &Rc<Self>) {
        let mut checks = JoinSet::new();
        let mut timer = pin!(tokio::time::sleep(Default::default()));
        let mut armed = None;
        loop {
            let due = self.dispatch(&mut checks);
            if due != armed {
                armed = due;
                due.into_iter().for_each(|due| timer.as_mut().reset(due.into()));
            }
            tokio::select! {
                biased;
                () = self.has_news.notified() => {}
                () = &mut timer, if armed.is_some() => armed = None,
            }
        }
    }

    /// Returns when the engine next needs a turn.
    fn dispatch(self: &Rc<Self>, checks: &mut JoinSet<()>) -> Option<Instant> {
        let (mut engine, now) = (self.engine.borrow_mut(), Instant::now());
        self.backlog.set(0);
        engine.dispatch(now);
        while let Some((path, error)) = engine.network.flush() {
            engine.on_failed(path, &error, now);
            engine.dispatch(now);
        }
        for index in engine.take_troubled() {
            if self.shared.settings.max_fails > 0 && !self.shared.upstreams[index].being_checked.swap(true, Relaxed) {
                while checks.try_join_next().is_some() {}
                checks.spawn_local(health::check_until_healthy(self.clone(), index));
            }
        }
        engine.next_sweep()
    }
}
