//! Decides what goes upstream, when, and on which path. Time, randomness and the network are its arguments.

mod datagrams;
mod exchange;
mod pace;
mod path;
mod replies;
mod stalls;
mod streams;
#[cfg(test)]
mod tests;
mod turns;

use std::io;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use doorstep_wire::Query;
use rand::rngs::StdRng;
use slab::Slab;

use crate::forwarder::Shared;
use exchange::{Exchanges, Handle};
use pace::Pace;
use path::Path;
use streams::Pool;

/// A UDP socket or a connection. The number is reused after [`Network::close`].
pub type PathId = usize;

/// Timers are served by one pass over all that is open, and two passes are at least this far apart.
const SWEEP_GAP: Duration = Duration::from_millis(2);

pub trait Network {
    /// Starts a path to an upstream. A stream reports back with [`Engine::on_connected`].
    fn open(&mut self, path: PathId, upstream: usize, stream: bool) -> io::Result<()>;
    /// Queues `message` with `id` in place of its own, also while the path is still connecting.
    fn send(&mut self, path: PathId, id: u16, message: &[u8]);
    fn close(&mut self, path: PathId);
    /// How many more connections to this upstream the process can afford.
    fn room(&self, upstream: usize) -> usize;
}

/// Which other queries may share an exchange with this one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sharing {
    Never,
    /// Those that would send the same bytes over the same transport.
    SameMessage,
    /// Also those that differ in transport, in buffer size or in having EDNS at all: a cache treats them as one.
    SameQuestion,
}

pub struct Ask<'a> {
    pub query: &'a Query,
    pub client: IpAddr,
    pub stream: bool,
    pub sharing: Sharing,
    /// Ask only this upstream, once, whatever its health.
    pub probe: Option<usize>,
}

/// One thread's view of one upstream.
#[derive(Default)]
struct Peer {
    pace: Pace,
    last_heard: Option<Instant>,
    /// Waiting for the next dispatch, to go over UDP.
    datagrams: Vec<Handle>,
    socket: Option<PathId>,
    pool: Pool,
}

pub struct Engine<N> {
    pub network: N,
    shared: Arc<Shared>,
    rng: StdRng,
    exchanges: Exchanges,
    paths: Slab<Path>,
    peers: Box<[Peer]>,
    round_robin: usize,
    next_sweep: Option<Instant>,
    /// A bit for each upstream whose health should be checked.
    troubled: u16,
}

impl<N: Network> Engine<N> {
    pub fn new(shared: Arc<Shared>, network: N, rng: StdRng) -> Engine<N> {
        let peer = |tls| Peer { pool: Pool::new(tls), ..Peer::default() };
        let peers = shared.upstreams.iter().map(|upstream| peer(upstream.target.tls.is_some())).collect();
        let (exchanges, paths) = Default::default();
        Engine { network, shared, rng, exchanges, paths, peers, round_robin: 0, next_sweep: None, troubled: 0 }
    }

    /// Serves due timers, and sends what is queued. Call it after any other method, once for a whole batch of them.
    pub fn dispatch(&mut self, now: Instant) {
        if self.next_sweep.take_if(|due| *due <= now).is_some() {
            self.sweep(now);
            self.next_sweep = self.next_sweep.map(|due| due.max(now + SWEEP_GAP));
        }
        // A path that cannot be opened sends its queries on to another upstream.
        loop {
            let mut failed = false;
            for upstream in 0..self.peers.len() {
                failed |= !self.dispatch_datagrams(upstream, now) | !self.dispatch_streams(upstream, now);
            }
            if !failed {
                return;
            }
        }
    }

    /// When [`Engine::dispatch`] must next be called.
    pub fn next_sweep(&self) -> Option<Instant> {
        self.next_sweep
    }

    /// The upstreams that have failed or gone silent since the last call.
    pub fn take_troubled(&mut self) -> impl Iterator<Item = usize> + use<N> {
        let troubled = std::mem::take(&mut self.troubled);
        (0..self.peers.len()).filter(move |index| troubled >> index & 1 != 0)
    }

    fn sweep_by(&mut self, due: Instant) {
        self.next_sweep = Some(self.next_sweep.map_or(due, |next| next.min(due)));
    }

    fn sweep(&mut self, now: Instant) {
        for handle in self.exchanges.handles() {
            self.sweep_exchange(handle, now);
        }
        for id in self.paths.iter().map(|(id, _)| id).collect::<Vec<_>>() {
            self.sweep_path(id, now);
        }
        for peer in &mut self.peers {
            peer.pool.forget_ended(&self.exchanges);
        }
        self.exchanges.shrink_if_empty();
    }
}
