//! Many datagrams per system call. All of Doorstep's `unsafe` is in this folder.
#![allow(unsafe_code)]

mod inbox;
mod outbox;

use std::ops::Range;
use std::os::fd::{AsRawFd, BorrowedFd, OwnedFd};
use std::sync::Arc;
use std::{io, mem, ptr};

pub use inbox::{Datagram, Inbox, MAX_RECEIVED};
use libc::{cmsghdr, in_pktinfo, in6_pktinfo, iovec, mmsghdr, sockaddr_in, sockaddr_in6};
pub use outbox::Outbox;
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;

/// Larger batches save nothing measurable, and delay the first reply.
pub const BATCH: usize = 64;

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

#[cfg(test)]
mod tests {
    use std::net::UdpSocket;
    use std::os::fd::AsFd;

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
