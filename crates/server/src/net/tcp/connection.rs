//! One client's connection. Its queries are answered as each is ready (RFC 7766, section 6.2.1.1).

use std::cell::{Cell, RefCell};
use std::io::{self, ErrorKind};
use std::net::SocketAddr;
use std::rc::Rc;
use std::time::{Duration, Instant};

use doorstep_wire::{split_frame, write_frame};
use socket2::SockRef;
use tokio::io::Interest;
use tokio::net::TcpStream;
use tokio::sync::Notify;
use tokio::task::{spawn_local, yield_now};

use super::Migrant;
use crate::budget::{CLIENT_CONNECTIONS, Holders, Holding};
use crate::metrics::{Counter, Family};
use crate::net::{Heir, Routing, Stop, descriptor_limit};
use crate::{Job, Served, Transport};

// CoreDNS's defaults.
const FIRST_QUERY_TIMEOUT: Duration = Duration::from_secs(3);
const IDLE_TIMEOUT: Duration = Duration::from_secs(10);
const WRITE_TIMEOUT: Duration = Duration::from_secs(5);

/// How long a new connection still has for its first query once the listener stops.
const LAST_CALL: Duration = Duration::from_millis(500);
/// A connection's task and registration, without its buffers.
const CONNECTION_COST: usize = 2048;
/// Past this many waiting queries, a connection is not read.
const MAX_WAITING: usize = 256;
/// How much is read, or gathered for writing, at once.
const CHUNK: usize = 16 << 10;

static HOLDERS: Holders = Holders::new(&CLIENT_CONNECTIONS);
pub(crate) static REFUSED: Family<Counter> = Family::counter(
    "doorstep_shed_connections_total",
    "TCP connections closed because connections had used up their share.",
    &["reason"],
);

pub struct Connection {
    stream: TcpStream,
    /// The client's address and ours.
    ends: (SocketAddr, SocketAddr),
    pub input: RefCell<Vec<u8>>,
    output: RefCell<Vec<u8>>,
    waiting: Cell<usize>,
    answered: Notify,
    /// A write failed, or the buffers outgrew the client's share.
    broken: Cell<bool>,
    holding: RefCell<Holding>,
    base_cost: usize,
}

impl Connection {
    /// `None` if the client has used up its share.
    pub fn admit(stream: std::net::TcpStream, ends: (SocketAddr, SocketAddr)) -> io::Result<Option<Rc<Connection>>> {
        // Clients may use half of the descriptors, so where those are few, a connection counts for more.
        let base_cost = CONNECTION_COST.max(CLIENT_CONNECTIONS.limit() / (descriptor_limit() / 2).max(1));
        let admitted = HOLDERS.admit(ends.0.ip().to_canonical(), base_cost);
        let Ok(holding) = admitted.map_err(|refusal| REFUSED.with(&[refusal.label()]).inc()) else { return Ok(None) };
        let (stream, holding) = (TcpStream::from_std(stream)?, holding.into());
        let (input, output, waiting, answered, broken) = Default::default();
        Ok(Some(Rc::new(Connection { stream, ends, input, output, waiting, answered, broken, holding, base_cost })))
    }

    pub async fn converse(self: Rc<Self>, routing: Routing, mut stop: Stop, mut has_served: bool) {
        let limits = routing.load().tcp;
        let mut allowed = limits.max_queries.unwrap_or(usize::MAX);
        let idle = limits.idle.unwrap_or(IDLE_TIMEOUT);
        // Only whole queries and answers move this, so trickling bytes buys no time.
        let mut read_deadline =
            Instant::now() + if has_served { idle } else { limits.read.unwrap_or(FIRST_QUERY_TIMEOUT) };
        let (mut blocked_since, mut ended, mut stopping) = (None, false, false);
        loop {
            let served = if blocked_since.is_none() { self.serve_input(&routing, allowed) } else { 0 };
            let had_output = !self.output.borrow().is_empty();
            self.flush();
            let (now, is_blocked) = (Instant::now(), !self.output.borrow().is_empty());
            (allowed, has_served) = (allowed - served, has_served || served > 0);
            if served > 0 || had_output {
                read_deadline = now + if stopping { LAST_CALL } else { idle };
            }
            blocked_since = is_blocked.then(|| blocked_since.unwrap_or(now));

            let has_query = allowed > 0 && split_frame(&self.input.borrow()).is_some();
            let is_busy = is_blocked || has_query || self.waiting.get() > 0;
            let heir = stopping.then(|| stop.borrow().clone()).flatten().filter(|_| !ended && allowed > 0);
            if let Some(heir) = heir.as_ref().filter(|_| !is_busy && !self.broken.get()) {
                return self.migrate(heir);
            }
            let is_last = ended || allowed == 0 || stopping && has_served && self.input.borrow().is_empty();
            if self.broken.get() || !is_busy && is_last {
                return;
            }
            let has_room = !is_blocked && self.waiting.get() < MAX_WAITING;
            if has_query && has_room {
                yield_now().await;
                continue;
            }
            let deadline = blocked_since.map_or(read_deadline, |since| since + limits.write.unwrap_or(WRITE_TIMEOUT));
            tokio::select! {
                biased;
                () = self.answered.notified(), if self.waiting.get() > 0 => {}
                more = self.read(), if has_room && !ended && allowed > 0 && heir.is_none() => ended = !more,
                _ = self.stream.writable(), if is_blocked => {}
                _ = stop.changed(), if !stopping => (stopping, read_deadline) = (true, read_deadline.min(Instant::now() + LAST_CALL)),
                () = tokio::time::sleep_until(deadline.into()), if is_blocked || !is_busy => return self.broken.set(true),
            }
        }
    }

    fn migrate(&self, heir: &Heir) {
        if let Ok(socket) = SockRef::from(&self.stream).try_clone() {
            let _ = heir.send(Migrant { stream: socket.into(), input: self.input.take() });
        }
    }

    /// Returns whether the client may still send more.
    async fn read(&self) -> bool {
        std::future::poll_fn(|context| {
            while std::task::ready!(self.stream.poll_read_ready(context)).is_ok() {
                let (mut chunk, mut count) = ([std::mem::MaybeUninit::uninit(); CHUNK], None);
                let outcome = self.stream.try_io(Interest::READABLE, || {
                    let (bytes, _) = rustix::io::read(&self.stream, &mut chunk)?;
                    self.input.borrow_mut().extend_from_slice(bytes);
                    count = Some(bytes.len());
                    // A short read emptied the socket, which spares a call that would only say so.
                    if bytes.len() < CHUNK { Err(ErrorKind::WouldBlock.into()) } else { Ok(()) }
                });
                if count.is_some() || outcome.is_err_and(|error| error.kind() != ErrorKind::WouldBlock) {
                    return count.is_some_and(|count| count > 0).into();
                }
            }
            false.into()
        })
        .await
    }

    /// Serves up to `allowed` whole queries of the input, and returns their number.
    fn serve_input(self: &Rc<Self>, routing: &Routing, allowed: usize) -> usize {
        let (mut input, mut output) = (self.input.borrow_mut(), self.output.borrow_mut());
        let (router, now, mut job) = (routing.load(), Instant::now(), Job::take());
        job.set_ends(Transport::Tcp, self.ends.0, self.ends.1);
        let (mut rest, mut served) = (input.as_slice(), 0);
        while served < allowed
            && output.len() < CHUNK
            && self.waiting.get() < MAX_WAITING
            && let Some((message, after)) = split_frame(rest)
        {
            (rest, served) = (after, served + 1);
            match job.serve(&router, message, now) {
                Served::Now if job.has_reply() => write_frame(&mut output, |out| job.write_reply(out)),
                Served::Now => {}
                Served::Later(pending) => {
                    self.waiting.update(|waiting| waiting + 1);
                    let connection = self.clone();
                    spawn_local(pending.complete(move |job| connection.reply_later(job)));
                }
            }
        }
        job.recycle();
        *input = if served > 0 { rest.to_vec() } else { std::mem::take(&mut input) };
        served
    }

    fn reply_later(&self, job: &Job) {
        self.waiting.update(|waiting| waiting - 1);
        if job.has_reply() && !self.broken.get() {
            write_frame(&mut self.output.borrow_mut(), |out| job.write_reply(out));
            if self.output.borrow().len() >= CHUNK {
                self.flush();
            }
        }
        self.answered.notify_one();
    }

    /// Writes what the socket takes, and charges the client for the buffers that are left.
    fn flush(&self) {
        let mut output = self.output.borrow_mut();
        match if output.is_empty() { Ok(0) } else { self.stream.try_write(&output) } {
            Ok(written) if written == output.len() => *output = Vec::new(),
            Ok(written) => drop(output.drain(..written)),
            Err(error) => self.broken.set(self.broken.get() || error.kind() != ErrorKind::WouldBlock),
        }
        let bytes = self.base_cost + self.input.borrow().capacity() + output.capacity();
        if let Err(refusal) = self.holding.borrow_mut().try_resize(bytes) {
            REFUSED.with(&[refusal.label()]).inc();
            self.broken.set(true);
            *output = Vec::new();
        }
    }
}
