//! One `forward` line's upstreams, for any thread to ask.

use std::sync::Arc;

use doorstep_server::{Request, Tasks, Transport, budget};
use doorstep_wire::{Flag, Name, Rcode};

use crate::driver::Driver;
use crate::engine::{Ask, Sharing};
use crate::{Failure, Reply, Settings, Target, Upstream, loops, metrics};

pub(crate) struct Shared {
    pub settings: Settings,
    pub upstreams: Box<[Upstream]>,
}

impl Shared {
    pub fn new(targets: Vec<Target>, settings: Settings) -> Arc<Shared> {
        assert!(targets.len() <= crate::MAX_UPSTREAMS);
        let upstreams = targets.into_iter().map(|target| Upstream::new(target, settings.max_fails)).collect();
        Arc::new(Shared { settings, upstreams })
    }
}

/// Opens no socket and starts no task until it is used.
pub struct Forwarder {
    shared: Arc<Shared>,
    /// Tells each thread's driver and checks when to end.
    alive: tokio::sync::watch::Sender<()>,
}

impl Forwarder {
    /// # Panics
    /// With more than [`crate::MAX_UPSTREAMS`] targets.
    pub fn new(targets: Vec<Target>, settings: Settings) -> Forwarder {
        Forwarder { shared: Shared::new(targets, settings), alive: tokio::sync::watch::Sender::new(()) }
    }

    pub fn settings(&self) -> &Settings {
        &self.shared.settings
    }

    pub fn upstreams(&self) -> &[Upstream] {
        &self.shared.upstreams
    }

    /// With `loop_zone`, each upstream is watched for sending names of that zone back here.
    pub fn start(&self, loop_zone: Option<&Name>, tasks: &mut Tasks) {
        metrics::ALL_DOWN.with(&[]);
        metrics::SHARED.with(&[]);
        self.upstreams().iter().for_each(|upstream| _ = metrics::RESENT.with(&[&upstream.label]));
        for (index, zone) in (0..self.shared.upstreams.len()).zip(loop_zone.into_iter().cycle()) {
            tasks.spawn(loops::watch(self.driver(), index, zone.clone()));
        }
    }

    /// Whether the request is one of this forwarder's own loop probes. It must then go no further.
    pub fn catches_probe(&self, request: &Request) -> bool {
        loops::catch(&self.shared, &request.query.question)
    }

    /// Asks the request's question, or joins an exchange that does, and gives the outcome to `take`.
    pub async fn ask<T>(&self, request: &Request, take: impl FnOnce(Result<&Reply, &Failure>) -> T) -> T {
        let (driver, settings, query) = (self.driver(), &self.shared.settings, &request.query);
        let over_tcp = request.transport == Transport::Tcp;
        let sharing = match (request.has_own_subnet, request.will_be_stored) {
            (true, _) => Sharing::Never,
            (false, true) => Sharing::SameQuestion,
            (false, false) => Sharing::SameMessage,
        };
        let stream = settings.force_tcp || over_tcp && !settings.prefer_udp;
        let mut ask = Ask { query, client: request.client.ip(), stream, sharing, probe: None };
        loop {
            let ticket = driver.ask(&ask);
            let result = ticket.wait().await;
            let Ok(reply) = result else {
                if matches!(result, Err(Failure::TooManyWaiters)) {
                    budget::count_shed("waiters");
                }
                return take(result.as_ref());
            };
            // The exchange may have been another client's, with a smaller buffer or with EDNS that this one lacks.
            let takes_more =
                |limit| over_tcp || settings.prefer_udp || request.needs_whole_answer || request.reply_limit() > limit;
            if reply.answer.flags().has(Flag::Truncated) && reply.datagram_limit.is_some_and(takes_more) {
                ask.stream = true;
            } else if reply.answer.rcode() != Rcode::FORMERR || reply.asked_with_edns == query.edns.is_some() {
                return take(Ok(reply));
            }
            if ask.sharing == Sharing::SameQuestion {
                ask.sharing = Sharing::SameMessage;
            }
        }
    }

    fn driver(&self) -> std::rc::Rc<Driver> {
        Driver::of_this_thread(&self.shared, &self.alive)
    }
}
