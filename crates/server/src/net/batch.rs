//! Many datagrams per system call. All of Doorstep's `unsafe` is here.
#![allow(unsafe_code)]

use std::cell::RefCell;
use std::net::{IpAddr, Ipv4Addr, SocketAddr, SocketAddrV6};
use std::ops::Range;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, LazyLock};
use std::{io, mem, ptr};

use libc::{cmsghdr, in_pktinfo, in6_pktinfo, iovec, mmsghdr, sockaddr_in, sockaddr_in6};
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;

/// Larger batches save nothing measurable, and delay the first reply.
pub const BATCH: usize = 64;
/// The longest datagram that is received whole.
pub const MAX_RECEIVED: usize = 4096;
/// Not a power of two, so that the slots do not all fall in one set of the processor's cache.
const SLOT_STRIDE: usize = MAX_RECEIVED + 64;

/// Fits any path, and a whole batch of them fits one message.
const MAX_SEGMENT: usize = 512;

/// Linux has segmentation for UDP since 4.18, and an older one would send a run as one datagram.
static SEGMENTS_WORK: LazyLock<AtomicBool> = LazyLock::new(|| {
    let probe = socket2::Socket::new(socket2::Domain::IPV4, socket2::Type::DGRAM, None);
    probe.and_then(|socket| set_option(socket.as_fd(), libc::SOL_UDP, libc::UDP_SEGMENT, 0)).is_ok().into()
});

#[repr(C)]
#[derive(Clone, Copy)]
union Address {
    v4: sockaddr_in,
    v6: sockaddr_in6,
}

/// One control message, which names a datagram's local address or the length of its segments.
#[repr(C)]
#[derive(Clone, Copy)]
struct Control {
    header: cmsghdr,
    info: PacketInfo,
}

#[repr(C)]
#[derive(Clone, Copy)]
union PacketInfo {
    v4: in_pktinfo,
    v6: in6_pktinfo,
    segment_len: u16,
}

/// The arrays that the kernel reads and writes.
struct Headers {
    messages: [mmsghdr; BATCH],
    vectors: [iovec; BATCH],
    peers: [Address; BATCH],
    controls: [Control; BATCH],
}

impl Headers {
    fn new() -> Box<Headers> {
        // SAFETY: all fields are C structures of integers and pointers, for which zero is valid.
        Box::new(unsafe { mem::zeroed() })
    }

    /// Points a message at its vectors, and at its own peer and control. A length of 0 leaves that part out.
    #[inline]
    fn link(&mut self, index: usize, vectors: Range<usize>, peer_len: usize, control_len: usize) {
        let header = &mut self.messages[index].msg_hdr;
        (header.msg_iov, header.msg_iovlen) =
            ((&raw mut self.vectors).cast::<iovec>().wrapping_add(vectors.start), vectors.len() as _);
        header.msg_name = if peer_len > 0 { (&raw mut self.peers[index]).cast() } else { ptr::null_mut() };
        header.msg_control = if control_len > 0 { (&raw mut self.controls[index]).cast() } else { ptr::null_mut() };
        (header.msg_namelen, header.msg_controllen) = (peer_len as _, control_len as _);
    }
}

thread_local! {
    static INBOX: RefCell<Inbox> = RefCell::new(Inbox { headers: Headers::new(), slots: vec![0; BATCH * SLOT_STRIDE], used: BATCH });
    static OUTGOING: RefCell<Box<Headers>> = RefCell::new(Headers::new());
}

/// Registers a socket for reading and errors only. Interest in writing would wake the event loop after each send.
pub fn watch_readable<Socket: AsRawFd + Into<OwnedFd>>(socket: Arc<Socket>) -> io::Result<AsyncFd<Arc<Socket>>> {
    // SAFETY: the socket owns its descriptor, and cannot be closed or replaced while this reference to it lives.
    Ok(unsafe { AsyncFd::register_with_interest(socket, Interest::READABLE | Interest::ERROR) }?)
}

/// Has an IPv4 or dual-stack socket report the address that each datagram was sent to.
pub(crate) fn report_local_addresses(socket: BorrowedFd<'_>, ipv6: bool) -> io::Result<()> {
    let (level, name) =
        if ipv6 { (libc::IPPROTO_IPV6, libc::IPV6_RECVPKTINFO) } else { (libc::IPPROTO_IP, libc::IP_PKTINFO) };
    set_option(socket, level, name, 1)
}

/// Has TCP acknowledge what has come. The even value makes Linux go on delaying afterwards, so that the next
/// acknowledgement can travel with a query.
pub fn acknowledge_now(socket: BorrowedFd<'_>) -> io::Result<()> {
    set_option(socket, libc::IPPROTO_TCP, libc::TCP_QUICKACK, 2)
}

fn set_option(socket: BorrowedFd<'_>, level: libc::c_int, name: libc::c_int, value: libc::c_int) -> io::Result<()> {
    // SAFETY: the value is a live `c_int`, and its size goes with it.
    match unsafe {
        libc::setsockopt(socket.as_raw_fd(), level, name, (&raw const value).cast(), size_of_val(&value) as _)
    } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

/// A thread's receive buffers, shared by all of its sockets.
pub struct Inbox {
    headers: Box<Headers>,
    slots: Vec<u8>,
    /// The kernel changed this many headers, and only those need setting again.
    used: usize,
}

pub struct Datagram<'a> {
    pub bytes: &'a [u8],
    /// It was longer than [`MAX_RECEIVED`], and the rest is lost.
    pub cut: bool,
    pub peer: SocketAddr,
    /// Known only on a wildcard listener.
    pub local: Option<IpAddr>,
}

impl Inbox {
    /// Takes up to [`BATCH`] waiting datagrams, gives each to `handle`, and returns their number.
    #[inline]
    pub fn receive(socket: BorrowedFd<'_>, mut handle: impl FnMut(Datagram<'_>)) -> io::Result<usize> {
        INBOX.with_borrow_mut(|inbox| {
            inbox.fill(socket)?;
            (0..inbox.used).for_each(|index| handle(inbox.datagram(index)));
            Ok(inbox.used)
        })
    }

    fn fill(&mut self, socket: BorrowedFd<'_>) -> io::Result<()> {
        for index in 0..mem::take(&mut self.used) {
            let slot = self.slots.as_mut_ptr().wrapping_add(index * SLOT_STRIDE);
            self.headers.vectors[index] = iovec { iov_base: slot.cast(), iov_len: MAX_RECEIVED };
            self.headers.link(index, index..index + 1, size_of::<Address>(), size_of::<Control>());
        }
        let messages = self.headers.messages.as_mut_ptr();
        // SAFETY: each header points at its own slot, peer and control with their true lengths, and none of those
        // moves or is freed while the inbox lives.
        let count = unsafe {
            libc::recvmmsg(socket.as_raw_fd(), messages, BATCH as _, libc::MSG_DONTWAIT as _, ptr::null_mut())
        };
        self.used = usize::try_from(count).map_err(|_| io::Error::last_os_error())?;
        Ok(())
    }

    #[inline]
    fn datagram(&self, index: usize) -> Datagram<'_> {
        let (message, control) = (&self.headers.messages[index], &self.headers.controls[index]);
        // SAFETY: both unions began as zeros, and any bytes are valid for each of their members.
        let (v4, v6, info4, info6) = unsafe {
            (&self.headers.peers[index].v4, &self.headers.peers[index].v6, &control.info.v4, &control.info.v6)
        };
        let peer = match i32::from(v4.sin_family) {
            libc::AF_INET6 => {
                SocketAddrV6::new(v6.sin6_addr.s6_addr.into(), u16::from_be(v6.sin6_port), 0, v6.sin6_scope_id).into()
            }
            _ => SocketAddr::from((v4.sin_addr.s_addr.to_ne_bytes(), u16::from_be(v4.sin_port))),
        };
        let local = (message.msg_hdr.msg_controllen > 0).then(|| match control.header.cmsg_level {
            libc::IPPROTO_IPV6 => IpAddr::from(info6.ipi6_addr.s6_addr),
            _ => Ipv4Addr::from(info4.ipi_spec_dst.s_addr.to_ne_bytes()).into(),
        });
        let bytes = &self.slots[index * SLOT_STRIDE..][..message.msg_len as usize];
        Datagram { bytes, cut: message.msg_hdr.msg_flags & libc::MSG_TRUNC != 0, peer, local }
    }
}

/// Datagrams on their way out of one socket.
#[derive(Default)]
pub struct Outbox {
    bytes: Vec<u8>,
    parcels: Vec<Parcel>,
}

struct Parcel {
    start: usize,
    end: usize,
    peer: Option<SocketAddr>,
    local: Option<IpAddr>,
}

impl Outbox {
    /// Queues what `write` appends. A connected socket needs no `peer`, and only a wildcard one needs `local`.
    #[inline]
    pub fn push(&mut self, peer: Option<SocketAddr>, local: Option<IpAddr>, write: impl FnOnce(&mut Vec<u8>)) {
        let start = self.bytes.len();
        write(&mut self.bytes);
        self.parcels.push(Parcel { start, end: self.bytes.len(), peer, local });
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.parcels.len()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.parcels.is_empty()
    }

    /// Whether to send now, so that the queue stays small.
    #[inline]
    pub fn is_full(&self) -> bool {
        self.parcels.len() >= BATCH || self.bytes.len() >= 64 << 10
    }

    /// Sends all without blocking. A datagram that fails is dropped, and `failed` hears why.
    pub fn send(&mut self, socket: BorrowedFd<'_>, mut failed: impl FnMut(io::Error)) {
        let mut segments =
            self.parcels.first().is_some_and(|parcel| parcel.peer.is_none()) && SEGMENTS_WORK.load(Relaxed);
        if segments {
            self.parcels.sort_unstable_by_key(Parcel::len);
        }
        OUTGOING.with_borrow_mut(|headers| {
            let mut rest = self.parcels.as_slice();
            while !rest.is_empty() {
                let count = headers.describe(&self.bytes, rest, segments);
                // SAFETY: that many headers were just pointed at live bytes, with their true lengths.
                let sent = unsafe {
                    libc::sendmmsg(
                        socket.as_raw_fd(),
                        headers.messages.as_mut_ptr(),
                        count as _,
                        libc::MSG_DONTWAIT as _,
                    )
                };
                if sent < 0 {
                    let error = io::Error::last_os_error();
                    // Some devices and IPsec cannot take a run of segments.
                    if parcel_count(&headers.messages[0]) > 1
                        && matches!(error.raw_os_error(), Some(libc::EIO | libc::EINVAL))
                    {
                        SEGMENTS_WORK.store(false, Relaxed);
                        segments = false;
                        continue;
                    }
                    failed(error);
                }
                rest = &rest[headers.messages[..sent.max(1) as usize].iter().map(parcel_count).sum::<usize>()..];
            }
        });
        self.bytes.clear();
        self.parcels.clear();
    }
}

#[allow(clippy::unnecessary_cast, reason = "the field is an `int` with musl")]
fn parcel_count(message: &mmsghdr) -> usize {
    message.msg_hdr.msg_iovlen as usize
}

impl Parcel {
    fn len(&self) -> usize {
        self.end - self.start
    }
}

impl Headers {
    /// Makes messages of the first [`BATCH`] parcels, and returns their number. With `segments`, a run of parcels of one
    /// length is one message, which the kernel routes and filters once and cuts up last.
    #[inline]
    fn describe(&mut self, bytes: &[u8], parcels: &[Parcel], segments: bool) -> usize {
        let is_run = |a: &Parcel, b: &Parcel| segments && a.len() == b.len() && a.len() <= MAX_SEGMENT;
        let (mut message, mut vector) = (0, 0);
        for run in parcels[..parcels.len().min(BATCH)].chunk_by(is_run) {
            let peer_len = run[0].peer.map_or(0, |peer| set_peer(&mut self.peers[message], peer));
            let control_len = match run {
                [only] => only.local.map_or(0, |local| set_local(&mut self.controls[message], local)),
                _ => set_segment_len(&mut self.controls[message], run[0].len()),
            };
            self.link(message, vector..vector + run.len(), peer_len, control_len);
            for parcel in run {
                let bytes = &bytes[parcel.start..parcel.end];
                self.vectors[vector] = iovec { iov_base: bytes.as_ptr().cast_mut().cast(), iov_len: bytes.len() };
                vector += 1;
            }
            message += 1;
        }
        message
    }
}

#[inline]
fn set_peer(raw: &mut Address, peer: SocketAddr) -> usize {
    match peer {
        SocketAddr::V4(peer) => {
            let sin_addr = libc::in_addr { s_addr: u32::from_ne_bytes(peer.ip().octets()) };
            raw.v4 = sockaddr_in {
                sin_family: libc::AF_INET as _,
                sin_port: peer.port().to_be(),
                sin_addr,
                sin_zero: [0; 8],
            };
            size_of::<sockaddr_in>()
        }
        SocketAddr::V6(peer) => {
            raw.v6 = sockaddr_in6 {
                sin6_family: libc::AF_INET6 as _,
                sin6_port: peer.port().to_be(),
                sin6_flowinfo: 0,
                sin6_addr: libc::in6_addr { s6_addr: peer.ip().octets() },
                sin6_scope_id: peer.scope_id(),
            };
            size_of::<sockaddr_in6>()
        }
    }
}

#[inline]
fn set_local(control: &mut Control, local: IpAddr) -> usize {
    let (level, kind, length) = match local {
        IpAddr::V4(local) => {
            let address = libc::in_addr { s_addr: u32::from_ne_bytes(local.octets()) };
            control.info.v4 = in_pktinfo { ipi_ifindex: 0, ipi_spec_dst: address, ipi_addr: address };
            (libc::IPPROTO_IP, libc::IP_PKTINFO, size_of::<in_pktinfo>())
        }
        IpAddr::V6(local) => {
            control.info.v6 = in6_pktinfo { ipi6_addr: libc::in6_addr { s6_addr: local.octets() }, ipi6_ifindex: 0 };
            (libc::IPPROTO_IPV6, libc::IPV6_PKTINFO, size_of::<in6_pktinfo>())
        }
    };
    control.label(level, kind, length)
}

fn set_segment_len(control: &mut Control, length: usize) -> usize {
    control.info.segment_len = length as u16;
    control.label(libc::SOL_UDP, libc::UDP_SEGMENT, size_of::<u16>())
}

impl Control {
    /// Returns the whole length.
    #[inline]
    fn label(&mut self, level: libc::c_int, kind: libc::c_int, info_len: usize) -> usize {
        let length = mem::offset_of!(Control, info) + info_len;
        (self.header.cmsg_level, self.header.cmsg_type, self.header.cmsg_len) = (level, kind, length as _);
        length
    }
}

#[cfg(test)]
mod tests {
    use std::net::UdpSocket;

    use super::*;

    #[test]
    fn runs_of_one_length_arrive_as_single_datagrams() {
        let [sender, receiver] = [(); 2].map(|()| UdpSocket::bind("127.0.0.1:0").unwrap());
        sender.connect(receiver.local_addr().unwrap()).unwrap();
        let mut sent: Vec<_> = (0..100).map(|n| vec![n; [30, 30, 41, 600][usize::from(n % 4)]]).collect();
        let (mut outbox, mut received) = (Outbox::default(), Vec::new());
        sent.iter().for_each(|datagram| outbox.push(None, None, |out| out.extend_from_slice(datagram)));
        outbox.send(sender.as_fd(), |error| panic!("{error}"));
        receiver.set_read_timeout(Some(std::time::Duration::from_secs(30))).unwrap();
        while received.len() < sent.len() {
            receiver.peek(&mut [0]).unwrap();
            Inbox::receive(receiver.as_fd(), |datagram| received.push(datagram.bytes.to_vec())).unwrap();
        }
        sent.sort();
        received.sort();
        assert_eq!(received, sent);
    }
}
