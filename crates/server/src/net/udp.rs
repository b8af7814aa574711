//! Serves one UDP socket.

use std::cell::RefCell;
use std::io;
use std::net::{IpAddr, SocketAddr, UdpSocket};
use std::os::fd::AsFd;
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::io::unix::AsyncFd;
use tokio::task::spawn_local;

use super::{BATCH, Inbox, Outbox, Routing, Stop};
use crate::logging::Throttle;
use crate::metrics::{Counter, Family};
use crate::{Job, Served, Transport};

pub(crate) static UNSENT: Family<Counter> =
    Family::counter("doorstep_unsent_replies_total", "UDP replies that the kernel would not take.", &[]);
static UNSENT_WARNING: Throttle = Throttle::new(Duration::from_secs(60));

/// More batches than a receive buffer holds. The last drain ends here even under a flood.
const LAST_BATCHES: usize = 256;

struct Listener {
    socket: Arc<UdpSocket>,
    address: SocketAddr,
    routing: Routing,
    outbox: RefCell<Outbox>,
}

pub async fn serve(socket: Arc<UdpSocket>, routing: Routing, mut stop: Stop) -> io::Result<()> {
    let readiness = super::watch_readable(socket.clone())?;
    let listener = Rc::new(Listener { address: socket.local_addr()?, socket, routing, outbox: RefCell::default() });
    let receiving = spawn_local(listener.clone().receive_forever(readiness));
    let _ = stop.changed().await;
    receiving.abort();
    // What is queued would be lost with the socket.
    let mut job = Job::take();
    (0..LAST_BATCHES).find(|_| listener.serve_batch(&mut job) < BATCH);
    Ok(())
}

impl Listener {
    async fn receive_forever(self: Rc<Self>, readiness: AsyncFd<Arc<UdpSocket>>) {
        let mut job = Job::take();
        while let Ok(mut ready) = std::future::poll_fn(|context| readiness.poll_read_ready(context)).await {
            if self.serve_batch(&mut job) < BATCH {
                // A short batch emptied the queue, which spares a call that would only say so.
                ready.clear_ready();
            } else {
                tokio::task::yield_now().await;
            }
        }
    }

    /// Returns how many datagrams there were.
    fn serve_batch(self: &Rc<Self>, job: &mut Box<Job>) -> usize {
        let (router, now) = (self.routing.load(), Instant::now());
        let mut outbox = self.outbox.borrow_mut();
        let received = Inbox::receive(self.socket.as_fd(), |datagram| {
            let (peer, local) = (datagram.peer, datagram.local);
            job.set_ends(
                Transport::Udp,
                peer,
                local.map_or(self.address, |ip| SocketAddr::new(ip, self.address.port())),
            );
            match job.serve(&router, datagram.bytes, now) {
                Served::Now => self.queue(&mut outbox, job, peer, local),
                Served::Later(pending) => {
                    let listener = self.clone();
                    spawn_local(pending.complete(move |job| listener.reply_later(job, peer, local)));
                }
            }
        });
        self.flush(&mut outbox);
        received.unwrap_or(0)
    }

    #[inline]
    fn queue(&self, outbox: &mut Outbox, job: &Job, peer: SocketAddr, local: Option<IpAddr>) {
        if outbox.is_full() {
            self.flush(outbox);
        }
        if job.has_reply() {
            outbox.push(Some(peer), local, |out| job.write_reply(out));
        }
    }

    fn reply_later(self: Rc<Self>, job: &Job, peer: SocketAddr, local: Option<IpAddr>) {
        let mut outbox = self.outbox.borrow_mut();
        if outbox.is_empty() {
            // This runs behind the queries that woke with this one, so their replies leave in one call.
            let listener = self.clone();
            spawn_local(async move { listener.flush(&mut listener.outbox.borrow_mut()) });
        }
        self.queue(&mut outbox, job, peer, local);
    }

    #[inline]
    fn flush(&self, outbox: &mut Outbox) {
        outbox.send(self.socket.as_fd(), |error| {
            UNSENT.with(&[]).inc();
            UNSENT_WARNING.warn(format_args!("cannot send a reply from {}: {error}", self.address));
        });
    }
}
