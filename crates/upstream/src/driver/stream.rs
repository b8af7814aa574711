//! Connects, writes and reads one upstream connection, plain or with TLS.

use std::cell::{Cell, RefCell};
use std::future::poll_fn;
use std::io::{self, ErrorKind};
use std::mem::MaybeUninit;
use std::os::fd::AsFd;
use std::pin::Pin;
use std::rc::{Rc, Weak};
use std::task::{Context, Poll, Waker, ready};
use std::time::{Duration, Instant};

use doorstep_server::budget::{Lease, UPSTREAM_CONNECTIONS};
use doorstep_server::net::acknowledge_now;
use doorstep_wire::{split_frame, write_frame};
use socket2::Socket;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::{TcpSocket, TcpStream};
use tokio_rustls::TlsConnector;

use super::Driver;
use crate::Target;
use crate::engine::PathId;

const READ_CHUNK: usize = 16 << 10;
/// After reading this much, connections let the waiters take their answers. Hundreds of 64 KB may be ready at once.
const MAX_BACKLOG: usize = 256 << 10;
/// A connection's base cost covers a buffer of this size, so short answers never wait for memory.
const SHORT: usize = 1 << 10;
/// Connections alone may fill their share. This leaves room for a few long answers, while the rest wait in the kernel.
const OVERDRAFT: usize = 256 << 10;
const MEMORY_PAUSE: Duration = Duration::from_millis(5);

/// A connection's buffers, which the engine fills and its task empties.
pub struct Pipe {
    outgoing: RefCell<Vec<u8>>,
    /// The start of a message whose end has not come.
    partial: RefCell<Vec<u8>>,
    writer: Cell<Option<Waker>>,
    lease: RefCell<Lease>,
    base_cost: usize,
}

impl Pipe {
    pub fn new(base_cost: usize) -> Rc<Pipe> {
        let mut lease = UPSTREAM_CONNECTIONS.lease();
        lease.resize(base_cost);
        let (outgoing, partial, writer) = Default::default();
        Rc::new(Pipe { outgoing, partial, writer, lease: lease.into(), base_cost })
    }

    pub fn push(&self, write: impl FnOnce(&mut Vec<u8>)) {
        write_frame(&mut self.outgoing.borrow_mut(), write);
        self.writer.take().into_iter().for_each(Waker::wake);
    }

    fn poll_write(&self, mut stream: Pin<&mut impl AsyncWrite>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        let mut outgoing = self.outgoing.borrow_mut();
        while !outgoing.is_empty() {
            let written = ready!(stream.as_mut().poll_write(context, &outgoing))?;
            outgoing.drain(..written);
        }
        *outgoing = Vec::new();
        stream.poll_flush(context)
    }

    /// Gives each whole message to the engine. Returns false once the engine has closed the path.
    fn deliver(&self, driver: &Driver, path: PathId, bytes: &[u8]) -> bool {
        let mut partial = self.partial.borrow_mut();
        let is_continued = !partial.is_empty();
        if is_continued {
            partial.extend_from_slice(bytes);
        }
        let mut rest = if is_continued { partial.as_slice() } else { bytes };
        driver.backlog.update(|backlog| backlog + bytes.len());
        let is_open = driver.tell(|engine, now| {
            while let Some((message, after)) = split_frame(rest).filter(|_| engine.network.is_open(path)) {
                engine.on_message(path, message, now);
                rest = after;
            }
            engine.network.is_open(path)
        });
        if !is_continued || rest.len() < partial.len() {
            *partial = rest.to_vec();
        }
        self.charge(&partial);
        is_open
    }

    /// How much to read next, or `None` while there is no memory for the long message that has begun.
    fn make_room(&self) -> Option<usize> {
        let mut partial = self.partial.borrow_mut();
        let is_tight = UPSTREAM_CONNECTIONS.used() > UPSTREAM_CONNECTIONS.limit() + OVERDRAFT;
        let whole = partial.first_chunk().map_or(0, |length| 2 + usize::from(u16::from_be_bytes(*length)));
        if whole <= SHORT {
            return Some(if is_tight { SHORT - partial.len() } else { READ_CHUNK });
        }
        // Only one that holds next to nothing waits, or those that wait could keep the share full.
        if is_tight && partial.capacity() <= SHORT {
            return None;
        }
        let missing = whole - partial.len();
        partial.reserve_exact(missing);
        self.charge(&partial);
        Some(missing.min(READ_CHUNK))
    }

    fn charge(&self, partial: &Vec<u8>) {
        self.lease.borrow_mut().resize(self.base_cost + partial.capacity().saturating_sub(SHORT));
    }
}

pub async fn serve(driver: Weak<Driver>, path: PathId, socket: Socket, target: Target, pipe: Rc<Pipe>) {
    let conversation = async {
        let start = Instant::now();
        let mut stream = TcpSocket::from_std_stream(socket.into()).connect(target.address).await?;
        let round_trip = start.elapsed();
        let connected =
            || driver.upgrade().map(|driver| driver.tell(|engine, now| engine.on_connected(path, round_trip, now)));
        let Some(tls) = target.tls else {
            connected();
            return converse(&mut stream, |plain| plain, &driver, path, &pipe).await;
        };
        // Boxed, so that plain connections do not carry a session's state.
        Box::pin(async {
            let mut stream = TlsConnector::from(tls.config).connect(tls.server_name, stream).await?;
            connected();
            converse(&mut stream, |tls| tls.get_ref().0, &driver, path, &pipe).await
        })
        .await
    };
    if let Err(error) = conversation.await
        && let Some(driver) = driver.upgrade()
    {
        driver.tell(|engine, now| engine.on_failed(path, &error, now));
    }
}

/// Ends without an error only when the engine has closed the path.
async fn converse<S: AsyncRead + AsyncWrite + Unpin>(
    stream: &mut S,
    socket_of: fn(&S) -> &TcpStream,
    driver: &Weak<Driver>,
    path: PathId,
    pipe: &Pipe,
) -> io::Result<()> {
    poll_fn(|context| {
        let Some(driver) = driver.upgrade() else { return Poll::Ready(Ok(())) };
        pipe.writer.set(Some(context.waker().clone()));
        // A query that is written now acknowledges all that has come.
        let mut is_acknowledged = !pipe.outgoing.borrow().is_empty();
        // Answers that came before a failed write still count.
        let written = pipe.poll_write(Pin::new(&mut *stream), context);
        let mut chunk = [MaybeUninit::uninit(); READ_CHUNK];
        loop {
            // A long message is read to its end first, since a part of one takes memory too.
            if driver.backlog.get() > MAX_BACKLOG && pipe.partial.borrow().len() <= SHORT {
                context.waker().wake_by_ref();
                return Poll::Pending;
            }
            let Some(size) = pipe.make_room() else {
                let waker = context.waker().clone();
                tokio::task::spawn_local(async {
                    tokio::time::sleep(MEMORY_PAUSE).await;
                    waker.wake();
                });
                return Poll::Pending;
            };
            let mut buffer = ReadBuf::uninit(&mut chunk[..size]);
            if Pin::new(&mut *stream).poll_read(context, &mut buffer)?.is_pending() {
                // An upstream with Nagle's algorithm on, such as Unbound, holds its next answer until the last one is
                // acknowledged, which the kernel would put off for 40 ms.
                if !is_acknowledged && driver.engine.borrow().is_owed_answers(path) {
                    let _ = acknowledge_now(socket_of(stream).as_fd());
                }
                return if matches!(written, Poll::Ready(Err(_))) { written } else { Poll::Pending };
            } else if buffer.filled().is_empty() {
                return Poll::Ready(Err(io::Error::new(ErrorKind::UnexpectedEof, "the connection was closed")));
            } else if !pipe.deliver(&driver, path, buffer.filled()) {
                return Poll::Ready(Ok(()));
            }
            is_acknowledged = false;
        }
    })
    .await
}
