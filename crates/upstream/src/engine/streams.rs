//! Chooses a connection for each query.
//!
//! CoreDNS serves a connection one query at a time. So a batch goes to one connection at once, which is cheap, but
//! never behind a query that is already late. A client with a slow name outstanding is likely to send more, and gets a
//! connection for each query, up to its fair share.

use std::collections::VecDeque;
use std::net::IpAddr;
use std::time::{Duration, Instant};

use ahash::AHashMap;
use doorstep_server::budget::is_fair;
use indexmap::IndexMap;
use rand::RngExt;

use super::exchange::{Exchanges, Handle};
use super::path::Path;
use super::stalls::Flow;
use super::{Engine, Network, PathId};

/// To one upstream from one thread. It bounds the slow names that a serial upstream can work on at once.
const MAX_CONNECTIONS: usize = 1024;
/// With this many connections in good flow, batches queue up on them rather than opening more.
const SPREAD: usize = 4;
/// The most that one slow name can hold up at first.
const BATCH: usize = 64;
/// Unanswered queries on one connection.
const MAX_DEPTH: usize = 512;
/// Assumed until a handshake has been timed: the far side of the earth.
const UNKNOWN_DISTANCE: Duration = Duration::from_millis(300);
/// Between new connections to an upstream that answers nothing. It must accept them all before it can recover.
const SILENT_GAP: Duration = Duration::from_millis(20);
/// TLS handshakes under way at once. Each costs both ends as much as a hundred queries.
const MAX_HANDSHAKES: usize = 4;
/// The least distance assumed of a TLS upstream that does not block, so that a name it must look up is no stall.
const TRUSTED_DISTANCE: Duration = Duration::from_millis(100);

/// The connections that one client's queries have to themselves.
#[derive(Default)]
pub struct Hold {
    pub connections: usize,
    pub stalled: usize,
}

#[derive(Default)]
pub struct Pool {
    together: VecDeque<Handle>,
    /// Each with whether it must go alone even after its client has recovered.
    alone: IndexMap<IpAddr, Vec<(Handle, bool)>, ahash::RandomState>,
    pub holds: AHashMap<IpAddr, Hold>,
    connections: Vec<PathId>,
    /// The last to fall idle is used first, so that the rest expire.
    pub idle: Vec<PathId>,
    /// Those lately given a batch.
    flowing: Vec<PathId>,
    /// The upstream has answered out of order, so slow names do not block it.
    pub is_concurrent: bool,
    is_tls: bool,
    pub handshake_time: Option<Duration>,
    /// When the latest query that was answered had been sent.
    pub answered_up_to: Option<Instant>,
    /// Set by a stall, and cleared by any answer: from then on, a query that goes alone waits for its turn to connect.
    pub paced_from: Option<Instant>,
}

impl Pool {
    pub fn new(is_tls: bool) -> Pool {
        Pool { is_tls, ..Pool::default() }
    }

    /// The network's round trip. It comes from handshakes, which slow names do not distort.
    pub fn distance(&self) -> Duration {
        let measured = self.handshake_time.unwrap_or(UNKNOWN_DISTANCE);
        if self.is_trusted() { measured.max(TRUSTED_DISTANCE) } else { measured }
    }

    /// Whether another connection costs more than the risk of waiting on one that is open.
    fn is_trusted(&self) -> bool {
        self.is_tls && self.is_concurrent
    }

    pub fn enqueue(&mut self, handle: Handle, client: IpAddr, alone: bool) {
        if alone || self.is_suspect(client) {
            self.alone.entry(client).or_default().push((handle, alone));
        } else {
            self.together.push_back(handle);
        }
    }

    fn is_suspect(&self, client: IpAddr) -> bool {
        !self.holds.is_empty() && !self.is_trusted() && self.holds.get(&client).is_some_and(|hold| hold.stalled > 0)
    }

    pub fn remove(&mut self, id: PathId, flow: &mut Flow) {
        flow.release(self);
        for list in [&mut self.connections, &mut self.idle, &mut self.flowing] {
            list.retain(|other| *other != id);
        }
        self.paced_from.take_if(|_| self.connections.is_empty());
    }

    /// The upstream has answered. If it had been silent, no name was to blame, so the backlog can go in batches.
    pub fn end_silence(&mut self, now: Instant) {
        if self.paced_from.take().is_some_and(|from| from <= now) {
            self.together.extend(self.alone.drain(..).flat_map(|(_, queue)| queue).map(|(handle, _)| handle));
        }
    }

    pub fn forget_ended(&mut self, exchanges: &Exchanges) {
        self.together.retain(|handle| exchanges.is_open(*handle));
        self.alone.values_mut().for_each(|queue| queue.retain(|(handle, _)| exchanges.is_open(*handle)));
    }
}

impl Path {
    fn takes_batch(&self, now: Instant) -> bool {
        now < self.retires && self.unanswered.len() + BATCH <= MAX_DEPTH
    }
}

impl<N: Network> Engine<N> {
    /// Returns false if a connection could not be opened.
    pub(super) fn dispatch_streams(&mut self, upstream: usize, now: Instant) -> bool {
        // First, so that ordinary queries get the connections that have just come free.
        let mut opened_all = self.dispatch_together(upstream, now);
        if !self.peers[upstream].pool.alone.is_empty() {
            opened_all &= self.dispatch_alone(upstream, now) & self.dispatch_together(upstream, now);
        }
        opened_all
    }

    fn dispatch_together(&mut self, upstream: usize, now: Instant) -> bool {
        while !self.peers[upstream].pool.together.is_empty() {
            match self.connection_for_batch(upstream, now) {
                None => break,
                Some(Ok(id)) => {
                    for _ in 0..BATCH {
                        let Some(handle) = self.peers[upstream].pool.together.pop_front() else { break };
                        self.send(id, handle, now);
                    }
                    let flowing = &mut self.peers[upstream].pool.flowing;
                    flowing.extend((!flowing.contains(&id)).then_some(id));
                    self.after_sending(id, now);
                }
                Some(Err(error)) => {
                    for handle in std::mem::take(&mut self.peers[upstream].pool.together) {
                        self.fail_unsent(handle, upstream, &error, now);
                    }
                    return false;
                }
            }
        }
        true
    }

    fn connection_for_batch(&mut self, upstream: usize, now: Instant) -> Option<std::io::Result<PathId>> {
        let (paths, pool) = (&self.paths, &mut self.peers[upstream].pool);
        let distance = pool.distance();
        pool.flowing.retain(|&id| paths[id].takes_batch(now) && paths[id].is_flowing(distance, now));
        let is_spread = pool.flowing.len() >= SPREAD && pool.idle.is_empty();
        if !is_spread && let Some(unused) = self.unused_connection(upstream, now) {
            return Some(unused);
        }
        let (paths, pool) = (&self.paths, &self.peers[upstream].pool);
        let candidates = if pool.flowing.is_empty() && pool.is_concurrent { &pool.connections } else { &pool.flowing };
        let usable = candidates.iter().copied().filter(|&id| paths[id].takes_batch(now));
        usable.min_by_key(|&id| paths[id].unanswered.len()).map(Ok)
    }

    /// Clients take turns, and each one's newest query goes first: under overload the oldest are past saving.
    fn dispatch_alone(&mut self, upstream: usize, now: Instant) -> bool {
        let (mut queues, mut opened_all) = (std::mem::take(&mut self.peers[upstream].pool.alone), true);
        let mut any_sent = true;
        while std::mem::take(&mut any_sent) {
            for (&client, queue) in &mut queues {
                let Some(&(handle, must_be_alone)) = queue.last() else { continue };
                let free = self.room(upstream) + self.peers[upstream].pool.idle.len();
                let pool = &mut self.peers[upstream].pool;
                let may_have_one = is_fair(pool.holds.get(&client).map_or(0, |hold| hold.connections), free);
                if !must_be_alone && !pool.is_suspect(client) || !may_have_one && pool.is_concurrent {
                    pool.together.push_back(handle);
                } else if self.exchanges.is_open(handle) {
                    let may_have_one = may_have_one && self.keeps_pace(upstream, now);
                    match may_have_one.then(|| self.unused_connection(upstream, now)).flatten() {
                        None => continue,
                        Some(Ok(id)) => {
                            self.send(id, handle, now);
                            self.reserve(id, client);
                            self.after_sending(id, now);
                        }
                        Some(Err(error)) => {
                            opened_all = false;
                            self.fail_unsent(handle, upstream, &error, now);
                        }
                    }
                }
                queue.pop();
                any_sent = true;
            }
            queues.retain(|_, queue| !queue.is_empty());
        }
        // A failure above may have queued more meanwhile.
        for (client, mut queue) in std::mem::replace(&mut self.peers[upstream].pool.alone, queues) {
            self.peers[upstream].pool.alone.entry(client).or_default().append(&mut queue);
        }
        opened_all
    }

    /// Whether a query may take a connection of its own now, given how long the upstream has been silent.
    fn keeps_pace(&mut self, upstream: usize, now: Instant) -> bool {
        let Some(last) = self.peers[upstream].pool.paced_from.filter(|from| *from <= now) else { return true };
        let may_go = now >= last + SILENT_GAP;
        if may_go {
            self.peers[upstream].pool.paced_from = Some(now);
        }
        self.sweep_by(if may_go { now } else { last } + SILENT_GAP);
        may_go
    }

    /// How many more connections this pool may open. It leaves other pools some of what the process can afford,
    /// and may always have one, so that silent upstreams cannot shut a healthy one out.
    fn room(&self, upstream: usize) -> usize {
        let pool = &self.peers[upstream].pool;
        let handshakes = || pool.connections.iter().filter(|id| self.paths[**id].is_connecting()).count();
        if pool.is_tls && handshakes() >= MAX_HANDSHAKES {
            return 0;
        }
        let (open, affordable) = (pool.connections.len(), self.network.room(upstream));
        (affordable - (open / 16).min(affordable)).min(MAX_CONNECTIONS - open).max((open == 0).into())
    }

    /// An idle connection, or else a new one if there is room.
    fn unused_connection(&mut self, upstream: usize, now: Instant) -> Option<std::io::Result<PathId>> {
        while let Some(id) = self.peers[upstream].pool.idle.pop() {
            if now < self.paths[id].retires {
                return Some(Ok(id));
            }
        }
        (self.room(upstream) > 0).then(|| {
            // Early enough that its last queries end within `max_age`, and spread so that not all retire at once.
            let life = self.shared.settings.max_age.mul_f32(self.rng.random_range(0.7..0.9));
            let flow = Flow::new(now, self.peers[upstream].pool.is_tls);
            let id = self.open_path(upstream, Some(flow), now + life)?;
            self.peers[upstream].pool.connections.push(id);
            Ok(id)
        })
    }
}
