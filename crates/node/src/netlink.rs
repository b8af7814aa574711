//! The few rtnetlink(7) messages that one link needs.
//!
//! netlink-packet-route parses every attribute of every kind of link, and so keeps about 0.7 MB more resident.

use std::io;
use std::net::IpAddr;
use std::os::fd::OwnedFd;

use rustix::io::Errno;
use rustix::net::netlink::SocketAddrNetlink;
use rustix::net::{self, AddressFamily, RecvFlags, SendFlags, SocketFlags, SocketType};
use tokio::net::UdpSocket;

const HEADER_LEN: usize = 16;
const CREATE: i32 = libc::NLM_F_ACK | libc::NLM_F_CREATE | libc::NLM_F_EXCL;

/// The start of a datagram: its header and the first two words of its body. The kernel drops the rest.
#[derive(Default)]
struct Reply([u8; HEADER_LEN + 8]);

impl Reply {
    fn kind(&self) -> u16 {
        u16::from_ne_bytes([self.0[4], self.0[5]])
    }

    fn word(&self, index: usize) -> i32 {
        i32::from_ne_bytes(self.0[HEADER_LEN..].as_chunks().0[index])
    }
}

fn open() -> Result<OwnedFd, Errno> {
    net::socket_with(AddressFamily::NETLINK, SocketType::RAW, SocketFlags::CLOEXEC | SocketFlags::NONBLOCK, None)
}

/// The kernel handles a request within `send`, so the reply is there at once.
fn request(kind: u16, flags: i32, parts: &[&[u8]]) -> Result<Reply, Errno> {
    let body = parts.concat();
    let length = (HEADER_LEN + body.len()) as u32;
    let flags = (flags | libc::NLM_F_REQUEST) as u16;
    let message = [&length.to_ne_bytes()[..], &kind.to_ne_bytes(), &flags.to_ne_bytes(), &[0; 8], &body].concat();
    let socket = open()?;
    net::send(&socket, &message, SendFlags::empty())?;
    let mut reply = Reply::default();
    net::recv(&socket, &mut reply.0, RecvFlags::empty())?;
    if i32::from(reply.kind()) == libc::NLMSG_ERROR && reply.word(0) != 0 {
        return Err(Errno::from_raw_os_error(-reply.word(0)));
    }
    Ok(reply)
}

fn attribute(kind: u16, value: &[u8]) -> Vec<u8> {
    let length = 4 + value.len() as u16;
    let mut bytes = [&length.to_ne_bytes()[..], &kind.to_ne_bytes(), value].concat();
    bytes.resize(bytes.len().next_multiple_of(4), 0);
    bytes
}

/// An `ifinfomsg` that sets `flags`, and the link's name.
fn link(name: &str, flags: i32) -> Vec<u8> {
    let name = attribute(libc::IFLA_IFNAME, &[name.as_bytes(), &[0]].concat());
    [&[0; 8][..], &flags.to_ne_bytes(), &flags.to_ne_bytes(), &name].concat()
}

/// An `ifaddrmsg` for a /32 or /128. With duplicate detection, IPv6 on a link that is down would stay tentative.
fn host_address(index: i32, address: IpAddr) -> Vec<u8> {
    let (family, flags, octets) = match address {
        IpAddr::V4(address) => (libc::AF_INET, 0, address.octets().to_vec()),
        IpAddr::V6(address) => (libc::AF_INET6, libc::IFA_F_NODAD, address.octets().to_vec()),
    };
    let header = [family as u8, octets.len() as u8 * 8, flags as u8, libc::RT_SCOPE_UNIVERSE];
    [&header[..], &index.to_ne_bytes(), &attribute(libc::IFA_LOCAL, &octets)].concat()
}

pub(crate) fn link_index(name: &str) -> Result<i32, Errno> {
    Ok(request(libc::RTM_GETLINK, 0, &[&link(name, 0)])?.word(1))
}

/// Makes a link that is down and has ARP off, as a dummy does.
pub(crate) fn add_link(name: &str, kind: &str) -> Result<(), Errno> {
    let info = attribute(libc::IFLA_LINKINFO, &attribute(libc::IFLA_INFO_KIND, kind.as_bytes()));
    request(libc::RTM_NEWLINK, CREATE, &[&link(name, libc::IFF_NOARP), &info]).map(drop)
}

pub(crate) fn delete_link(name: &str) -> Result<(), Errno> {
    request(libc::RTM_DELLINK, libc::NLM_F_ACK, &[&link(name, 0)]).map(drop)
}

pub(crate) fn add_address(index: i32, address: IpAddr) -> Result<(), Errno> {
    request(libc::RTM_NEWADDR, CREATE, &[&host_address(index, address)]).map(drop)
}

pub(crate) fn delete_address(index: i32, address: IpAddr) -> Result<(), Errno> {
    request(libc::RTM_DELADDR, libc::NLM_F_ACK, &[&host_address(index, address)]).map(drop)
}

/// Hears of addresses that leave the host, also with their link. To tokio, one datagram socket is like another.
pub(crate) struct AddressWatch(UdpSocket);

impl AddressWatch {
    pub(crate) fn new() -> io::Result<Self> {
        let socket = open()?;
        let groups = libc::RTMGRP_IPV4_IFADDR | libc::RTMGRP_IPV6_IFADDR;
        net::bind(&socket, &SocketAddrNetlink::new(0, groups as u32))?;
        UdpSocket::from_std(socket.into()).map(Self)
    }

    /// Returns when an address was removed, or when the kernel dropped notices and one may have been.
    pub(crate) async fn removal(&self) {
        let mut notice = Reply::default();
        while self.0.recv(&mut notice.0).await.is_ok() && notice.kind() != libc::RTM_DELADDR {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_kernel_understands_a_request() {
        assert_eq!(link_index("lo"), Ok(1));
        assert_eq!(link_index("no-such-link"), Err(Errno::NODEV));
    }
}
