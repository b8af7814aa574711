//! The life of an exchange: which upstream has its turn, when to resend, and when to give up.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use doorstep_server::metrics::Counter;
use rand::seq::SliceRandom;
use smallvec::SmallVec;

use super::exchange::{Exchange, Handle, Message};
use super::{Ask, Engine, Network, Sharing};
use crate::ticket::Ticket;
use crate::{Failure, MAX_UPSTREAMS, Policy, metrics};

/// As in CoreDNS. By then the client has asked again.
const DEADLINE: Duration = Duration::from_secs(5);
/// Copies of one query to one upstream.
const MAX_SENDS: u8 = 3;
/// Bounds the burst of replies that one answer sets off.
const MAX_WAITERS: usize = 1024;

static SHARED: LazyLock<Counter> = LazyLock::new(|| metrics::SHARED.with(&[]));
static ALL_DOWN: LazyLock<Counter> = LazyLock::new(|| metrics::ALL_DOWN.with(&[]));

type Order = SmallVec<[u8; MAX_UPSTREAMS]>;

impl<N: Network> Engine<N> {
    pub fn ask(&mut self, ask: &Ask<'_>, now: Instant) -> Ticket {
        self.try_ask(ask, now).unwrap_or_else(|failure| {
            let ticket = Ticket::default();
            ticket.fulfil(Err(failure));
            ticket
        })
    }

    fn try_ask(&mut self, ask: &Ask<'_>, now: Instant) -> Result<Ticket, Failure> {
        let message = Message::new(ask);
        let hash = (ask.sharing != Sharing::Never).then(|| self.exchanges.hash(&message));
        if let Some(exchange) = hash.and_then(|hash| self.exchanges.find(hash, &message)) {
            if exchange.ticket.other_holders() >= MAX_WAITERS {
                return Err(Failure::TooManyWaiters);
            }
            SHARED.inc();
            return Ok(exchange.ticket.clone());
        }
        let (order, turns) = match ask.probe {
            Some(upstream) => (Order::from_slice(&[upstream as u8]), 1),
            None => (self.choose_order()?, self.shared.settings.max_attempts.unwrap_or(2 * self.peers.len())),
        };
        let ticket = Ticket::default();
        let exchange = Exchange {
            message,
            ticket: ticket.clone(),
            client: ask.client,
            stream: ask.stream,
            is_probe: ask.probe.is_some(),
            order,
            place: 0,
            turns_left: turns.saturating_sub(1),
            turn_began: now,
            resend_at: None,
            deadline: now + DEADLINE.max(self.shared.settings.read_timeout),
            sends: [0; MAX_UPSTREAMS],
            in_flight: 0,
            queued: 0,
            declined: 0,
            last_declined: None,
        };
        self.peers[exchange.upstream()].pace.note_query();
        let handle = self.exchanges.insert(exchange, hash);
        self.begin_turn(handle, now);
        Ok(ticket)
    }

    fn choose_order(&mut self) -> Result<Order, Failure> {
        let upstreams = &self.shared.upstreams;
        let mut order: Order =
            (0..upstreams.len() as u8).filter(|&index| !upstreams[usize::from(index)].is_looping()).collect();
        let is_up = |index: &u8| !upstreams[usize::from(*index)].is_down();
        let mut policy = self.shared.settings.policy;
        if order.is_empty() {
            return Err(Failure::AllLooping);
        } else if order.iter().any(is_up) {
            order.retain(|index| is_up(index));
        } else {
            ALL_DOWN.inc();
            if self.shared.settings.fail_fast {
                return Err(Failure::AllDown);
            }
            // The checks may be what is broken.
            policy = Policy::Random;
        }
        match policy {
            _ if order.len() <= 1 => {}
            Policy::Random => order.shuffle(&mut self.rng),
            Policy::RoundRobin => {
                self.round_robin = self.round_robin.wrapping_add(1);
                let first = self.round_robin % order.len();
                order.rotate_left(first);
            }
            Policy::Sequential => {}
        }
        Ok(order)
    }

    fn begin_turn(&mut self, handle: Handle, now: Instant) {
        let Some(exchange) = self.exchanges.get_mut(handle) else { return };
        let (upstream, timeout) = (exchange.upstream(), self.shared.settings.read_timeout);
        let stream = exchange.uses_stream(&self.shared.upstreams[upstream]);
        let peer = &self.peers[upstream];
        // A new connection takes two round trips to give its first answer.
        let least = if stream { peer.pool.distance() * 5 / 2 } else { Duration::ZERO };
        let delay = peer.pace.resend_delay(stream).max(least).min(timeout);
        // Only an upstream's first turn has an early resend, which leaves a send for its second.
        (exchange.turn_began, exchange.resend_at) =
            (now, (exchange.sends[upstream] == 0 && delay < timeout).then_some(now + delay));
        let alone = exchange.is_probe || exchange.sends[upstream] > 0;
        let due = exchange.deadline.min(now + delay);
        self.enqueue(handle, upstream, alone);
        self.sweep_by(due);
    }

    /// Has a copy go to `upstream`, unless one is queued or it has had enough. If `alone`, it shares no connection.
    pub(super) fn enqueue(&mut self, handle: Handle, upstream: usize, alone: bool) {
        let Some(exchange) = self.exchanges.get_mut(handle) else { return };
        if exchange.sends[upstream] >= MAX_SENDS || exchange.queued >> upstream & 1 != 0 {
            return;
        }
        exchange.queued |= 1 << upstream;
        if exchange.uses_stream(&self.shared.upstreams[upstream]) {
            self.peers[upstream].pool.enqueue(handle, exchange.client, alone);
        } else {
            self.peers[upstream].datagrams.push(handle);
        }
    }

    /// Moves on to the next upstream, or ends with `failure`. Copies already sent stay alive either way until then.
    pub(super) fn next_turn(&mut self, handle: Handle, failure: Failure, now: Instant) {
        let Some(exchange) = self.exchanges.get_mut(handle) else { return };
        let places = (1..=exchange.order.len()).map(|step| (exchange.place + step) % exchange.order.len());
        let is_useful = |place: &usize| {
            let upstream = usize::from(exchange.order[*place]);
            exchange.declined >> upstream & 1 == 0 && (exchange.sends[upstream] < MAX_SENDS || exchange.in_flight > 0)
        };
        match places.into_iter().find(is_useful).filter(|_| exchange.turns_left > 0 && now < exchange.deadline) {
            Some(place) => {
                (exchange.place, exchange.turns_left) = (place, exchange.turns_left - 1);
                self.begin_turn(handle, now);
            }
            None => self.exchanges.finish(handle, Err(failure)),
        }
    }

    pub(super) fn sweep_exchange(&mut self, handle: Handle, now: Instant) {
        let Some(exchange) = self.exchanges.get_mut(handle) else { return };
        let upstream = exchange.upstream();
        let turn_ends = exchange.deadline.min(exchange.turn_began + self.shared.settings.read_timeout);
        let timeout = Failure::Timeout {
            to: self.shared.upstreams[upstream].target.address,
            stream: exchange.uses_stream(&self.shared.upstreams[upstream]),
        };
        if exchange.ticket.other_holders() == 0 {
            self.exchanges.finish(handle, Err(timeout));
        } else if now >= turn_ends {
            if !exchange.is_probe {
                self.troubled |= 1 << upstream;
                self.shared.upstreams[upstream].was_late.notify_one();
            }
            self.next_turn(handle, timeout, now);
        } else if exchange.resend_at.take_if(|due| *due <= now).is_some() {
            self.resend_early(handle, now);
            self.sweep_by(turn_ends);
        } else {
            let due = exchange.resend_at.map_or(turn_ends, |due| due.min(turn_ends));
            self.sweep_by(due);
        }
    }

    fn resend_early(&mut self, handle: Handle, now: Instant) {
        let Some(exchange) = self.exchanges.get_mut(handle).filter(|exchange| exchange.queued == 0) else { return };
        let upstream = exchange.upstream();
        let peer = &mut self.peers[upstream];
        let is_silent = peer.last_heard.is_none_or(|heard| heard < exchange.turn_began);
        if !exchange.is_probe {
            self.troubled |= u16::from(is_silent) << upstream;
            self.shared.upstreams[upstream].was_late.notify_one();
        }
        // Under `sequential` the next upstream may be a public resolver, which would deny an inside name first.
        let next = usize::from(exchange.order[(exchange.place + 1) % exchange.order.len()]);
        let may_switch = self.shared.settings.policy != Policy::Sequential && exchange.declined >> next & 1 == 0;
        let target = if may_switch { next } else { upstream };
        // A copy that leaves a silent upstream for another adds nothing to the load that the others will get anyway.
        if target != upstream && is_silent || peer.pace.take_token(now) {
            self.enqueue(handle, target, true);
        }
    }
}
