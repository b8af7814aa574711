//! Receiving, with `recvmmsg`.

use std::cell::RefCell;
use std::net::{IpAddr, Ipv4Addr, SocketAddr, SocketAddrV6};
use std::os::fd::{AsRawFd, BorrowedFd};
use std::{io, mem, ptr};

use libc::iovec;

use super::{Address, BATCH, Control, Headers};

/// The longest datagram that is received whole.
pub const MAX_RECEIVED: usize = 4096;
/// Not a power of two, so that the slots do not all fall in one set of the processor's cache.
const SLOT_STRIDE: usize = MAX_RECEIVED + 64;

thread_local! {
    static INBOX: RefCell<Inbox> =
        RefCell::new(Inbox { headers: Headers::new(), slots: vec![0; BATCH * SLOT_STRIDE], used: BATCH });
}

/// A thread's receive buffers, shared by all of its sockets.
pub struct Inbox {
    headers: Box<Headers>,
    slots: Vec<u8>,
    /// The kernel changed this many headers, and only those need setting again.
    used: usize,
}

pub struct Datagram<'a> {
    /// Cut at [`MAX_RECEIVED`].
    pub bytes: &'a [u8],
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
        Datagram { bytes, peer, local }
    }
}
