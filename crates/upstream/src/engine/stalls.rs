//! Follows each connection's progress, and moves queries out from behind one that is slow.

use std::net::IpAddr;
use std::time::{Duration, Instant};

use super::path::{Path, Sent};
use super::streams::Pool;
use super::{Engine, Network, PathId};

/// What a quick name may take at the upstream, on top of the network.
const SERVICE_TIME: Duration = Duration::from_millis(3);
/// What a TLS handshake's arithmetic may take.
const TLS_TIME: Duration = Duration::from_millis(50);

pub struct Flow {
    /// The last handshake or answer.
    progress: Instant,
    handshake: Option<Handshake>,
    /// How many of the unanswered queries a later one has overtaken. They are slow, but block nothing.
    overtaken: usize,
    /// The client whose query has this connection to itself, or has stalled it.
    holder: Option<IpAddr>,
    /// While it is stalled: when the next query may be moved to find out whether the upstream answers elsewhere.
    next_scout: Option<Instant>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Handshake {
    Tcp,
    Tls,
}

impl Flow {
    pub fn new(now: Instant, tls: bool) -> Flow {
        let handshake = Some(if tls { Handshake::Tls } else { Handshake::Tcp });
        Flow { progress: now, handshake, overtaken: 0, holder: None, next_scout: None }
    }

    fn hold(&mut self, pool: &mut Pool, client: IpAddr, next_scout: Option<Instant>) {
        self.release(pool);
        (self.holder, self.next_scout) = (Some(client), next_scout);
        let hold = pool.holds.entry(client).or_default();
        hold.connections += 1;
        hold.stalled += usize::from(next_scout.is_some());
    }

    pub fn release(&mut self, pool: &mut Pool) {
        let Some(client) = self.holder.take() else { return };
        let hold = pool.holds.entry(client).or_default();
        hold.connections -= 1;
        hold.stalled -= usize::from(self.next_scout.take().is_some());
        if hold.connections == 0 {
            pool.holds.remove(&client);
        }
    }

    /// How long the next answer may take before the connection counts as stalled.
    fn patience(&self, distance: Duration) -> Duration {
        match self.handshake {
            Some(Handshake::Tls) => distance * 5 + TLS_TIME,
            _ => distance * 2 + SERVICE_TIME,
        }
    }
}

impl Path {
    /// The query that a serial upstream is working on.
    fn head(&self) -> Option<&Sent> {
        self.unanswered.get(self.flow.as_ref()?.overtaken)
    }

    pub fn is_connecting(&self) -> bool {
        self.flow.as_ref().is_some_and(|flow| flow.handshake.is_some())
    }

    /// Whether it is busy, and quick enough to take more.
    pub fn is_flowing(&self, distance: Duration, now: Instant) -> bool {
        self.flow
            .as_ref()
            .zip(self.head())
            .is_some_and(|(flow, head)| flow.holder.is_none() && now < head.at + flow.patience(distance))
    }
}

impl<N: Network> Engine<N> {
    /// `round_trip` is how long TCP's handshake took.
    pub fn on_connected(&mut self, id: PathId, round_trip: Duration, now: Instant) {
        let path = &mut self.paths[id];
        let (Some(flow), pool) = (&mut path.flow, &mut self.peers[path.upstream].pool) else { return };
        (flow.handshake, flow.progress) = (None, now);
        // A busy thread only ever adds to a sample, so low ones count in full and high ones slowly.
        pool.handshake_time =
            Some(pool.handshake_time.map_or(round_trip, |distance| round_trip.min(distance + distance / 2)));
        let due = now + flow.patience(pool.distance());
        self.sweep_by(due);
    }

    pub(super) fn reserve(&mut self, id: PathId, client: IpAddr) {
        let path = &mut self.paths[id];
        if let Some(flow) = &mut path.flow {
            flow.hold(&mut self.peers[path.upstream].pool, client, None);
        }
    }

    pub(super) fn after_sending(&mut self, id: PathId, now: Instant) {
        let path = &self.paths[id];
        let pool = &mut self.peers[path.upstream].pool;
        let Some(flow) = &path.flow else { return };
        // All of the batch may have ended while it was queued.
        if path.head().is_none() {
            pool.idle.push(id);
        }
        let due = now + flow.patience(pool.distance());
        self.sweep_by(due);
    }

    /// The query that stood at `position` among the unanswered, sent at `sent_at`, has been answered.
    pub(super) fn after_answer(&mut self, id: PathId, position: usize, sent_at: Instant, now: Instant) {
        let path = &mut self.paths[id];
        let (Some(flow), pool) = (&mut path.flow, &mut self.peers[path.upstream].pool) else { return };
        pool.answered_up_to = pool.answered_up_to.max(Some(sent_at));
        pool.end_silence(now);
        if position < flow.overtaken {
            flow.overtaken -= 1;
            return;
        }
        pool.is_concurrent |= position > flow.overtaken;
        (flow.overtaken, flow.progress) = (position, now);
        flow.release(pool);
        if path.head().is_none() && now < path.retires {
            if pool.idle.len() < self.shared.settings.max_idle_connections {
                pool.idle.push(id);
            } else {
                path.retires = now;
            }
        }
    }

    pub(super) fn sweep_connection(&mut self, id: PathId, now: Instant) {
        let is_awaited = self.is_awaited(id);
        let path = &mut self.paths[id];
        let head = path.head().map(|head| (head.at, head.client));
        let (Some(flow), pool) = (&mut path.flow, &mut self.peers[path.upstream].pool) else { return };
        let since = head.map_or(flow.progress, |(sent_at, _)| sent_at.max(flow.progress));
        let patience = if head.is_some() { flow.patience(pool.distance()) } else { self.shared.settings.expire };
        if now < since + patience {
            return self.sweep_by(since + patience);
        }
        if !is_awaited {
            self.close_path(id);
            return;
        }
        let Some((_, client)) = head else { return };
        if flow.next_scout.is_none() {
            flow.hold(pool, client, Some(now));
            pool.paced_from.get_or_insert(now + self.shared.settings.read_timeout);
        }
        // If nothing sent later has been answered, the whole upstream may be slow, and copies would only add to that.
        // One query at a time then tries another connection, at doubling intervals.
        let answers_elsewhere = pool.answered_up_to > Some(since);
        let count = if answers_elsewhere { usize::MAX } else { flow.next_scout.is_some_and(|due| due <= now).into() };
        if count > 0 {
            flow.next_scout = Some(now + (now - since));
        }
        let mut stuck = path.unanswered.iter_mut().skip(flow.overtaken + 1).rev().filter(|sent| !sent.moved);
        let mut moving = Vec::new();
        for sent in stuck.by_ref().take(count) {
            sent.moved = true;
            moving.push(sent.exchange);
        }
        let (has_more, upstream) = (stuck.next().is_some(), path.upstream);
        moving.into_iter().for_each(|handle| self.enqueue(handle, upstream, true));
        if has_more {
            self.sweep_by(now + SERVICE_TIME);
        }
    }
}
