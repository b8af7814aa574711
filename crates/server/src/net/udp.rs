//! Serves one UDP socket.

use std::cell::RefCell;
use std::future::poll_fn;
use std::io;
use std::net::{IpAddr, SocketAddr, UdpSocket};
use std::os::fd::AsFd;
use std::rc::Rc;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use futures_util::stream::{FuturesUnordered, StreamExt};
use tokio::io::unix::AsyncFd;
use tokio::task::spawn_local;

use super::{BATCH, Inbox, Outbox, Routing, Stop};
use crate::logging::Throttle;
use crate::metrics::{Counter, Family};
use crate::{Job, Resolution, Served, Transport};

pub(crate) static UNSENT: Family<Counter> =
    Family::counter("doorstep_unsent_replies_total", "UDP replies that the kernel would not take.", &[]);
static UNSENT_WARNING: Throttle = Throttle::new(Duration::from_secs(60));

/// More batches than a receive buffer holds. The last drain ends here even under a flood.
const LAST_BATCHES: usize = 256;
/// Each send runs the event loop's callback, if the socket is registered. From this many on, leaving it is cheaper.
const REPLIES_TO_LEAVE: usize = 24;
/// How often the socket is read while the event loop will not take it back.
const UNREGISTERED_PAUSE: Duration = Duration::from_millis(1);

struct Listener {
    replies: Rc<Replies>,
    routing: Routing,
    job: Box<Job>,
    /// `None` while it is so busy that it reads without being told to.
    readiness: Option<AsyncFd<Arc<UdpSocket>>>,
    /// Lighter than a task each, and the replies of those that end together leave in one call.
    waiting: FuturesUnordered<Resolution<'static>>,
}

struct Replies {
    socket: Arc<UdpSocket>,
    address: SocketAddr,
    outbox: RefCell<Outbox>,
}

pub async fn serve(socket: Arc<UdpSocket>, routing: Routing, mut stop: Stop) -> io::Result<()> {
    let replies = Rc::new(Replies { address: socket.local_addr()?, socket, outbox: RefCell::default() });
    let mut listener =
        Listener { replies, routing, job: Job::take(), readiness: None, waiting: FuturesUnordered::new() };
    // A task's handle is cheaper to poll at each wake than the channel.
    let stopped = spawn_local(async move { stop.changed().await });
    tokio::select! { biased; () = listener.serve_forever() => {}, _ = stopped => {} }

    listener.readiness = None;
    // What is queued would be lost with the socket.
    (0..LAST_BATCHES).find(|_| listener.receive() < BATCH);
    poll_fn(|context| {
        listener.reply(context);
        if listener.waiting.is_empty() { Poll::Ready(Ok(())) } else { Poll::Pending }
    })
    .await
}

impl Listener {
    async fn serve_forever(&mut self) {
        loop {
            // A short batch emptied the socket, which spares a call that would only say so.
            let is_drained = self.receive() < BATCH;
            let sent = poll_fn(|context| Poll::Ready(self.reply(context))).await;
            if !is_drained || sent >= REPLIES_TO_LEAVE {
                tokio::task::yield_now().await;
            } else if poll_fn(|context| self.poll_readable(context)).await.is_err() {
                tokio::time::sleep(UNREGISTERED_PAUSE).await;
            }
        }
    }

    /// Waits for a datagram, and meanwhile replies to the queries that end.
    fn poll_readable(&mut self, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        if !self.waiting.is_empty() {
            self.reply(context);
        }
        let readiness = match &mut self.readiness {
            Some(readiness) => readiness,
            unregistered => unregistered.insert(super::watch_readable(self.replies.socket.clone())?),
        };
        readiness.poll_read_ready(context).map_ok(|mut ready| ready.clear_ready())
    }

    /// Serves a batch of datagrams, and returns their number.
    fn receive(&mut self) -> usize {
        let Listener { replies, job, waiting, .. } = self;
        let (router, now, address) = (self.routing.load(), Instant::now(), replies.address);
        let received = Inbox::receive(replies.socket.as_fd(), |datagram| {
            let (peer, local) = (datagram.peer, datagram.local);
            job.set_ends(Transport::Udp, peer, local.map_or(address, |ip| SocketAddr::new(ip, address.port())));
            match job.serve(&router, datagram.bytes, now) {
                Served::Now => replies.queue(job, peer, local),
                Served::Later(pending) => {
                    let replies = replies.clone();
                    waiting.push(Box::pin(pending.complete(move |job| replies.queue(job, peer, local))));
                }
            }
        });
        received.unwrap_or(0)
    }

    /// Advances the queries that wait, sends all replies that are ready, and returns how many the last call took.
    fn reply(&mut self, context: &mut Context<'_>) -> usize {
        while !self.waiting.is_empty() && self.waiting.poll_next_unpin(context).is_ready() {}
        let mut outbox = self.replies.outbox.borrow_mut();
        let count = outbox.len();
        if count >= REPLIES_TO_LEAVE {
            self.readiness = None;
        }
        self.replies.send(&mut outbox);
        count
    }
}

impl Replies {
    #[inline]
    fn queue(&self, job: &Job, peer: SocketAddr, local: Option<IpAddr>) {
        let mut outbox = self.outbox.borrow_mut();
        if outbox.is_full() {
            self.send(&mut outbox);
        }
        if job.has_reply() {
            outbox.push(Some(peer), local, |out| job.write_reply(out));
        }
    }

    #[inline]
    fn send(&self, outbox: &mut Outbox) {
        outbox.send(self.socket.as_fd(), |error| {
            UNSENT.with(&[]).inc();
            UNSENT_WARNING.warn(format_args!("cannot send a reply from {}: {error}", self.address));
        });
    }
}
