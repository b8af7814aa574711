//! The engine's network, made of real sockets. Each has a task that reads it.

use std::io;
use std::net::{SocketAddr, UdpSocket};
use std::os::fd::{AsFd, AsRawFd};
use std::rc::{Rc, Weak};
use std::sync::Arc;

use doorstep_server::budget::UPSTREAM_CONNECTIONS;
use doorstep_server::net::{Outbox, descriptor_limit};
use socket2::{Domain, Socket, Type};
use tokio::task::{AbortHandle, spawn_local};

use super::stream::Pipe;
use super::{Driver, datagram, stream};
use crate::engine::{Network, PathId};
use crate::forwarder::Shared;

/// A connection's task and registration, and the kernel's socket, which counts against the container too.
const TCP_COST: usize = 4 << 10;
/// With a session's keys and buffers.
const TLS_COST: usize = 32 << 10;
/// Once descriptors run short, an upstream with this many sockets gets no more, so a silent one starves no other.
const ASSURED_SOCKETS: usize = 4;

enum Sender {
    Datagram(Arc<UdpSocket>),
    Stream(Rc<Pipe>),
}

struct Open {
    upstream: usize,
    sender: Sender,
    reader: AbortHandle,
}

impl Drop for Open {
    fn drop(&mut self) {
        self.reader.abort();
    }
}

pub struct Sockets {
    shared: Arc<Shared>,
    driver: Weak<Driver>,
    paths: Vec<Option<Open>>,
    /// Datagrams for one path, which the engine sends in a run.
    outbox: Outbox,
    outbox_path: Option<PathId>,
    failures: Vec<(PathId, io::Error)>,
}

impl Sockets {
    pub fn new(shared: Arc<Shared>, driver: Weak<Driver>) -> Sockets {
        Sockets {
            shared,
            driver,
            paths: Vec::new(),
            outbox: Outbox::default(),
            outbox_path: None,
            failures: Vec::new(),
        }
    }

    pub fn is_open(&self, path: PathId) -> bool {
        self.paths.get(path).is_some_and(Option::is_some)
    }

    /// Sends what is queued, and returns a path that has failed, if any.
    pub fn flush(&mut self) -> Option<(PathId, io::Error)> {
        self.send_datagrams();
        self.failures.pop()
    }

    fn send_datagrams(&mut self) {
        let Some(path) = self.outbox_path.take() else { return };
        let Some(Open { sender: Sender::Datagram(socket), .. }) = &self.paths[path] else { return };
        self.outbox.send(socket.as_fd(), |error| {
            // A full buffer is only a loss, which a resend mends.
            let is_loss = error.kind() == io::ErrorKind::WouldBlock;
            if !is_loss && self.failures.iter().all(|(failed, _)| *failed != path) {
                self.failures.push((path, error));
            }
        });
    }

    /// Upstreams may use a quarter of the descriptors, so where those are few, a connection counts for more.
    fn connection_cost(&self, upstream: usize) -> usize {
        let memory = if self.shared.upstreams[upstream].target.tls.is_some() { TLS_COST } else { TCP_COST };
        memory.max(UPSTREAM_CONNECTIONS.limit() / (descriptor_limit() / 4).max(1))
    }
}

impl Network for Sockets {
    fn open(&mut self, path: PathId, upstream: usize, stream: bool) -> io::Result<()> {
        let target = &self.shared.upstreams[upstream].target;
        let kind = if stream { Type::STREAM } else { Type::DGRAM };
        let socket = Socket::new(Domain::for_address(target.address), kind.nonblocking(), None)?;
        // The kernel gives out the lowest free number, so this tells that three quarters are in use.
        if socket.as_raw_fd() as usize >= descriptor_limit() / 4 * 3
            && self.paths.iter().flatten().filter(|open| open.upstream == upstream).count() >= ASSURED_SOCKETS
        {
            return Err(io::Error::other("too few file descriptors are left for one more socket"));
        }
        if let Some(source) = self.shared.settings.source {
            socket.bind(&SocketAddr::new(source, 0).into())?;
        }
        let (sender, reader) = if stream {
            socket.set_tcp_nodelay(true)?;
            let pipe = Pipe::new(self.connection_cost(upstream));
            let reader = stream::serve(self.driver.clone(), path, socket, target.clone(), pipe.clone());
            (Sender::Stream(pipe), spawn_local(reader))
        } else {
            // The kernel picks a random port, and from now on drops datagrams from any other address or port.
            socket.connect(&target.address.into())?;
            let socket = Arc::new(UdpSocket::from(socket));
            let readiness = doorstep_server::net::watch_readable(socket.clone())?;
            (Sender::Datagram(socket), spawn_local(datagram::read(self.driver.clone(), path, readiness)))
        };
        if self.paths.len() <= path {
            self.paths.resize_with(path + 1, || None);
        }
        self.paths[path] = Some(Open { upstream, sender, reader: reader.abort_handle() });
        Ok(())
    }

    fn send(&mut self, path: PathId, id: u16, message: &[u8]) {
        let write = |out: &mut Vec<u8>| {
            out.extend_from_slice(&id.to_be_bytes());
            out.extend_from_slice(&message[2..]);
        };
        if let Some(Open { sender: Sender::Stream(pipe), .. }) = &self.paths[path] {
            return pipe.push(write);
        }
        if self.outbox_path != Some(path) {
            self.send_datagrams();
            self.outbox_path = Some(path);
        }
        self.outbox.push(None, None, write);
    }

    fn close(&mut self, path: PathId) {
        if self.outbox_path == Some(path) {
            self.send_datagrams();
        }
        self.failures.retain(|(failed, _)| *failed != path);
        self.paths[path] = None;
    }

    fn room(&self, upstream: usize) -> usize {
        UPSTREAM_CONNECTIONS.free() / self.connection_cost(upstream)
    }
}
