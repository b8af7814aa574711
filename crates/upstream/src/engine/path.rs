//! What sockets and connections have in common: opening, sending, failing and closing.

use std::collections::VecDeque;
use std::io;
use std::net::IpAddr;
use std::rc::Rc;
use std::time::Instant;

use rand::RngExt;

use super::exchange::Handle;
use super::stalls::Flow;
use super::{Engine, Network, PathId};
use crate::Failure;

/// One copy of a query, not yet answered. It stays when its exchange ends, since the upstream still works on it.
pub struct Sent {
    pub id: u16,
    pub exchange: Handle,
    pub client: IpAddr,
    pub at: Instant,
    /// Another copy was sent because this one is stuck behind a slow name.
    pub moved: bool,
}

pub struct Path {
    pub upstream: usize,
    /// From then on it takes no more queries, and closes once nobody waits on it.
    pub retires: Instant,
    /// The oldest first.
    pub unanswered: VecDeque<Sent>,
    pub sent: usize,
    pub answered: usize,
    /// Set on a connection.
    pub flow: Option<Flow>,
}

impl<N: Network> Engine<N> {
    pub(super) fn open_path(&mut self, upstream: usize, flow: Option<Flow>, retires: Instant) -> io::Result<PathId> {
        self.network.open(self.paths.vacant_key(), upstream, flow.is_some())?;
        self.sweep_by(retires);
        Ok(self.paths.insert(Path { upstream, retires, unanswered: VecDeque::new(), sent: 0, answered: 0, flow }))
    }

    /// Sends a queued exchange's query, if it is still open.
    pub(super) fn send(&mut self, id: PathId, handle: Handle, now: Instant) {
        let (Some(exchange), path) = (self.exchanges.get_mut(handle), &mut self.paths[id]) else { return };
        let query_id = loop {
            let candidate: u16 = self.rng.random();
            if path.unanswered.iter().all(|sent| sent.id != candidate) {
                break candidate;
            }
        };
        self.network.send(id, query_id, &exchange.message.bytes);
        if !exchange.is_probe {
            self.shared.upstreams[path.upstream].count_send(
                path.flow.is_some(),
                path.sent == 0,
                exchange.in_flight > 0,
            );
        }
        exchange.queued &= !(1 << path.upstream);
        exchange.sends[path.upstream] += 1;
        exchange.in_flight += 1;
        path.sent += 1;
        path.unanswered.push_back(Sent {
            id: query_id,
            exchange: handle,
            client: exchange.client,
            at: now,
            moved: false,
        });
    }

    /// A queued exchange could not be sent, as when descriptors or routes are lacking.
    pub(super) fn fail_unsent(&mut self, handle: Handle, upstream: usize, error: &io::Error, now: Instant) {
        if let Some(exchange) = self.exchanges.get_mut(handle) {
            exchange.queued &= !(1 << upstream);
            exchange.sends[upstream] += 1;
            self.fail_copy(handle, upstream, reason_of(error), now);
        }
    }

    fn fail_copy(&mut self, handle: Handle, upstream: usize, reason: Rc<str>, now: Instant) {
        if self.exchanges.get_mut(handle).is_some_and(|exchange| exchange.in_flight == 0 && exchange.queued == 0) {
            self.next_turn(
                handle,
                Failure::Network { to: self.shared.upstreams[upstream].target.address, reason },
                now,
            );
        }
    }

    /// The path was refused, reset or closed by the other end.
    pub fn on_failed(&mut self, id: PathId, error: &io::Error, now: Instant) {
        let path = self.close_path(id);
        // Servers close connections that they have served, when idle or after some queries. That is no fault.
        let is_goodbye = path.flow.is_some() && path.answered > 0;
        let reason = reason_of(error);
        for sent in &path.unanswered {
            let Some(exchange) = self.exchanges.get_mut(sent.exchange) else { continue };
            exchange.in_flight -= 1;
            if is_goodbye && exchange.in_flight == 0 {
                exchange.sends[path.upstream] -= 1;
                self.enqueue(sent.exchange, path.upstream, path.answered == 1);
            } else {
                self.troubled |= u16::from(!is_goodbye && !exchange.is_probe) << path.upstream;
                self.fail_copy(sent.exchange, path.upstream, reason.clone(), now);
            }
        }
    }

    pub(super) fn close_path(&mut self, id: PathId) -> Path {
        self.network.close(id);
        let mut path = self.paths.remove(id);
        let peer = &mut self.peers[path.upstream];
        peer.socket.take_if(|socket| *socket == id);
        if let Some(flow) = &mut path.flow {
            peer.pool.remove(id, flow);
        }
        path
    }

    pub fn is_owed_answers(&self, id: PathId) -> bool {
        !self.paths[id].unanswered.is_empty()
    }

    pub(super) fn is_awaited(&self, id: PathId) -> bool {
        self.paths[id].unanswered.iter().any(|sent| self.exchanges.is_open(sent.exchange))
    }

    pub(super) fn sweep_path(&mut self, id: PathId, now: Instant) {
        let retires = self.paths[id].retires;
        if now >= retires && !self.is_awaited(id) {
            self.close_path(id);
            return;
        }
        if now < retires {
            self.sweep_by(retires);
        }
        if self.paths[id].flow.is_some() {
            self.sweep_connection(id, now);
        }
    }
}

/// As CoreDNS ends its lines, such as `connection refused`, since `errors` blocks match on those words.
fn reason_of(error: &io::Error) -> Rc<str> {
    let text = error.to_string();
    match text.split_once(" (os error") {
        Some((words, _)) => words.to_lowercase().into(),
        None => text.into(),
    }
}
