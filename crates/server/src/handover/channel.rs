//! The messages between two processes, each a packet on a unix socket: a byte for its kind, then its body.
//!
//! Releases years apart must be able to pass sockets, so a kind that is unknown is skipped, and only the bodies of
//! [`Kind::State`] and [`Kind::Connection`] may change, together with [`VERSION`].

use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::path::Path;
use std::time::Duration;

use rustix::net::{RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, ReturnFlags};
use rustix::net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags};
use socket2::{Domain, SockAddr, Socket, Type};
use tokio::io::Interest;
use tokio::net::UnixStream;

pub(super) const VERSION: u8 = 1;
/// Holds the longest DNS message over TCP, and fits the kernel's default send buffer.
pub(super) const MAX_BODY: usize = 66 << 10;
/// For each packet. A process that takes longer is treated as hung.
pub(super) const PATIENCE: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// New to old: its version, 1 if it only stands by, and its pod's id.
    Hello = 1,
    /// Old to new, as the only answer: ask again when this connection closes.
    Wait = 2,
    /// Old to new: a listening socket, which itself tells its address and protocol.
    Socket = 3,
    /// Old to new: a plugin's fingerprint, 1 if more follows, and a piece of its state.
    State = 4,
    /// Old to new: that was all. The ids of the pods that came before, a line each.
    End = 5,
    /// New to old: it reads the sockets now.
    Serving = 6,
    /// Old to new, after `Serving`: a client's TCP connection, and what has arrived of its next query.
    Connection = 7,
}

const KINDS: [Kind; 7] =
    [Kind::Hello, Kind::Wait, Kind::Socket, Kind::State, Kind::End, Kind::Serving, Kind::Connection];

pub(super) struct Message {
    pub kind: Kind,
    pub body: Vec<u8>,
    pub descriptor: Option<OwnedFd>,
}

pub(super) struct Channel(UnixStream);

pub(super) fn new_socket() -> io::Result<Socket> {
    Socket::new(Domain::UNIX, Type::SEQPACKET.nonblocking(), None)
}

impl Channel {
    pub fn connect(path: &Path) -> io::Result<Channel> {
        let socket = new_socket()?;
        socket.connect(&SockAddr::unix(path)?)?;
        Channel::with_same_user(UnixStream::from_std(socket.into())?)
    }

    /// Whoever has the sockets answers for the node, and whoever sends the state fills its cache.
    pub fn with_same_user(stream: UnixStream) -> io::Result<Channel> {
        match stream.peer_cred()?.uid() {
            user if user == rustix::process::geteuid().as_raw() => Ok(Channel(stream)),
            user => Err(io::Error::new(io::ErrorKind::PermissionDenied, format!("the other end is user {user}"))),
        }
    }

    pub async fn send(&self, kind: Kind, body: &[&[u8]], descriptor: Option<BorrowedFd<'_>>) -> io::Result<()> {
        let kind = [kind as u8];
        let parts: Vec<_> = [&kind[..]].into_iter().chain(body.iter().copied()).map(IoSlice::new).collect();
        let sending = self.0.async_io(Interest::WRITABLE, || {
            let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
            let mut control = SendAncillaryBuffer::new(&mut space);
            control.push(SendAncillaryMessage::ScmRights(descriptor.as_slice()));
            Ok(rustix::net::sendmsg(&self.0, &parts, &mut control, SendFlags::NOSIGNAL)?)
        });
        tokio::time::timeout(PATIENCE, sending).await?.map(drop)
    }

    /// A message that is due.
    pub async fn receive(&self) -> io::Result<Message> {
        tokio::time::timeout(PATIENCE, self.next()).await?
    }

    /// The next message, whenever it comes. The end of the connection is an error.
    pub async fn next(&self) -> io::Result<Message> {
        loop {
            if let Some(message) = self.0.async_io(Interest::READABLE, || self.read_packet()).await? {
                return Ok(message);
            }
        }
    }

    /// For a connection on which nothing more is to be said.
    pub fn is_open(&self) -> bool {
        self.read_packet().is_err_and(|error| error.kind() == io::ErrorKind::WouldBlock)
    }

    fn read_packet(&self) -> io::Result<Option<Message>> {
        let (mut kind, mut body) = ([0], vec![0; MAX_BODY]);
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
        let mut control = RecvAncillaryBuffer::new(&mut space);
        let parts = &mut [IoSliceMut::new(&mut kind), IoSliceMut::new(&mut body)];
        let packet = rustix::net::recvmsg(&self.0, parts, &mut control, RecvFlags::CMSG_CLOEXEC)?;
        let ended = || io::Error::new(io::ErrorKind::UnexpectedEof, "the other process hung up");
        body.truncate(packet.bytes.checked_sub(1).ok_or_else(ended)?);
        let descriptor = control.drain().find_map(|message| match message {
            RecvAncillaryMessage::ScmRights(mut descriptors) => descriptors.next(),
            _ => None,
        });
        let known = KINDS.into_iter().find(|&each| each as u8 == kind[0] && !packet.flags.contains(ReturnFlags::TRUNC));
        Ok(known.map(|kind| Message { kind, body, descriptor }))
    }
}
