//! Sends over UDP, from sockets that change often enough to keep their ports hard to guess.

use std::time::{Duration, Instant};

use super::exchange::Handle;
use super::{Engine, Network, PathId};

const QUERIES_PER_SOCKET: usize = 64;
const SOCKET_LIFE: Duration = Duration::from_secs(1);

impl<N: Network> Engine<N> {
    /// Returns false if a socket could not be opened.
    pub(super) fn dispatch_datagrams(&mut self, upstream: usize, now: Instant) -> bool {
        if self.peers[upstream].datagrams.is_empty() {
            return true;
        }
        let (mut queue, mut opened_all) = (std::mem::take(&mut self.peers[upstream].datagrams), true);
        for handle in queue.drain(..) {
            match self.socket_for(handle, upstream, now) {
                Ok(socket) => {
                    self.send(socket, handle, now);
                    if self.paths[socket].sent == QUERIES_PER_SOCKET {
                        self.paths[socket].retires = now;
                    }
                }
                Err(error) => {
                    opened_all = false;
                    self.fail_unsent(handle, upstream, &error, now);
                }
            }
        }
        if opened_all {
            self.peers[upstream].datagrams = queue;
        }
        opened_all
    }

    fn socket_for(&mut self, handle: Handle, upstream: usize, now: Instant) -> std::io::Result<PathId> {
        if let Some(id) = self.peers[upstream].socket {
            let path = &mut self.paths[id];
            // A copy takes a new port: the loss may lie in a conntrack entry, or in the pod that the old one maps to.
            let is_copy = self.exchanges.get_mut(handle).is_some_and(|exchange| exchange.sends[upstream] > 0);
            if now < path.retires && !(is_copy && path.unanswered.iter().any(|sent| sent.exchange == handle)) {
                return Ok(id);
            }
            path.retires = now;
        }
        let id = self.open_path(upstream, None, now + SOCKET_LIFE)?;
        self.peers[upstream].socket = Some(id);
        Ok(id)
    }
}
