//! Sending, with `sendmmsg`.

use std::cell::RefCell;
use std::net::{IpAddr, SocketAddr};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{io, mem};

use libc::{in_pktinfo, in6_pktinfo, iovec, mmsghdr, sockaddr_in, sockaddr_in6};

use super::{Address, BATCH, Control, Headers, set_option};

/// Fits any path, and a whole batch of them fits one message.
const MAX_SEGMENT: usize = 512;

/// Linux has segmentation for UDP since 4.18, and an older one would send a run as one datagram.
static SEGMENTS_WORK: LazyLock<AtomicBool> = LazyLock::new(|| {
    let probe = socket2::Socket::new(socket2::Domain::IPV4, socket2::Type::DGRAM, None);
    probe.and_then(|socket| set_option(socket.as_fd(), libc::SOL_UDP, libc::UDP_SEGMENT, 0)).is_ok().into()
});

thread_local! {
    static OUTGOING: RefCell<Box<Headers>> = RefCell::new(Headers::new());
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
