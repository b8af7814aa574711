//! Matches what arrives with what was sent.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use super::exchange::Handle;
use super::{Engine, Network, PathId};
use crate::{Failure, Reply};

impl<N: Network> Engine<N> {
    /// A message that is malformed, or has the wrong id or question, changes nothing: anyone may have sent it.
    pub fn on_message(&mut self, id: PathId, message: &[u8], now: Instant) {
        let path = &mut self.paths[id];
        let (index, upstream) = (path.upstream, &self.shared.upstreams[path.upstream]);
        let reply_id = message.first_chunk().copied().map(u16::from_be_bytes);
        let Some(position) = path.unanswered.iter().position(|sent| Some(sent.id) == reply_id) else {
            return upstream.count_stray();
        };
        let (handle, sent_at) = (path.unanswered[position].exchange, path.unanswered[position].at);
        let mut reply = None;
        if let Some(exchange) = self.exchanges.get_mut(handle) {
            let is_datagram = path.flow.is_none();
            let Some(answer) = exchange.message.read_reply(message, is_datagram) else { return upstream.count_stray() };
            exchange.in_flight -= 1;
            let peer = &mut self.peers[index];
            peer.last_heard = Some(now);
            peer.pace.note_answer(now - sent_at);
            if upstream.fails.load(Relaxed) > 0 {
                upstream.fails.store(0, Relaxed);
            }
            if !exchange.is_probe {
                upstream.count_answer(&answer, now - sent_at);
            }
            let datagram_limit = is_datagram.then_some(exchange.message.datagram_limit);
            reply = Some(Reply {
                answer,
                from: upstream.target.address,
                datagram_limit,
                asked_with_edns: exchange.message.has_edns(),
            });
        }
        path.unanswered.remove(position);
        path.answered += 1;

        self.after_answer(id, position, sent_at, now);
        if let Some(reply) = reply {
            self.deliver(handle, index, reply, now);
        }
        if now >= self.paths[id].retires && !self.is_awaited(id) {
            self.close_path(id);
        }
    }

    fn deliver(&mut self, handle: Handle, upstream: usize, reply: Reply, now: Instant) {
        let Some(exchange) = self.exchanges.get_mut(handle) else { return };
        if exchange.is_probe || !self.shared.settings.failover.contains(&reply.answer.rcode()) {
            return self.exchanges.finish(handle, Ok(reply));
        }
        exchange.declined |= 1 << upstream;
        exchange.last_declined = Some(Box::new(reply));
        if upstream == exchange.upstream() {
            // An answer is no failed attempt. If no upstream is left, the client gets this reply, not the failure.
            exchange.turns_left = exchange.turns_left.saturating_add(1);
            self.next_turn(handle, Failure::AllDown, now);
        }
    }
}
