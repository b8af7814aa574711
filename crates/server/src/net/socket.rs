//! Opens listening sockets.

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener, UdpSocket};
use std::os::fd::{AsFd, OwnedFd};
use std::sync::OnceLock;

use rustix::net::sockopt;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use socket2::{Domain, Socket, Type};

use crate::{ListenAddress, budget};

/// The kernel lowers this to `net.core.somaxconn`.
const BACKLOG: i32 = 4096;

/// How many descriptors the process may open, after raising that as far as allowed.
pub fn descriptor_limit() -> usize {
    static LIMIT: OnceLock<usize> = OnceLock::new();
    *LIMIT.get_or_init(|| {
        let maximum = getrlimit(Resource::Nofile).maximum;
        // The old limit still holds if this fails.
        let _ = setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum });
        getrlimit(Resource::Nofile).current.map_or(usize::MAX, |limit| limit as usize)
    })
}

/// Listening sockets that another process opened. Those that are not asked for close with this.
#[derive(Default)]
pub struct Inherited(Vec<Socket>);

impl Inherited {
    pub fn extend(&mut self, descriptor: Option<OwnedFd>) {
        self.0.extend(descriptor.map(Socket::from));
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// One of these, or else a new one.
    pub fn udp(&mut self, address: ListenAddress) -> io::Result<UdpSocket> {
        let Some(socket) = self.take(address, Type::DGRAM) else { return bind_udp(address) };
        tune_udp(&socket, address)?;
        Ok(socket.into())
    }

    pub fn tcp(&mut self, address: ListenAddress) -> io::Result<TcpListener> {
        self.take(address, Type::STREAM).map_or_else(|| bind_tcp(address, true), |socket| Ok(socket.into()))
    }

    /// Those for UDP that were not asked for. The others close.
    pub fn into_udp(self) -> Vec<UdpSocket> {
        self.0.into_iter().filter(|socket| socket.r#type().ok() == Some(Type::DGRAM)).map(Socket::into).collect()
    }

    fn take(&mut self, address: ListenAddress, kind: Type) -> Option<Socket> {
        let fits = |socket: &Socket| {
            let local = ListenAddress::from(socket.local_addr().ok()?.as_socket()?);
            Some((local.specific(), local.port(), socket.r#type().ok()?) == (address.specific(), address.port(), kind))
        };
        let index = self.0.iter().position(|socket| fits(socket) == Some(true))?;
        Some(self.0.remove(index))
    }
}

fn bind_udp(address: ListenAddress) -> io::Result<UdpSocket> {
    let (socket, local) = open(address, Type::DGRAM, true)?;
    tune_udp(&socket, address)?;
    socket.bind(&local.into())?;
    Ok(socket.into())
}

fn tune_udp(socket: &Socket, address: ListenAddress) -> io::Result<()> {
    // Room for a burst of thousands of queries. The kernel doubles it, and charges the container only for what is queued.
    let buffer = (budget::total() / 32).min(8 << 20);
    // Passing `net.core.rmem_max` takes NET_ADMIN, which a node cache has.
    sockopt::set_socket_recv_buffer_size_force(socket, buffer)
        .or_else(|_| sockopt::set_socket_recv_buffer_size(socket, buffer))?;
    socket.set_send_buffer_size(buffer)?;
    if address.specific().is_none() {
        super::batch::report_local_addresses(socket.as_fd(), socket.domain()? == Domain::IPV6)?;
    }
    Ok(())
}

pub fn bind_tcp(address: ListenAddress, shared: bool) -> io::Result<TcpListener> {
    let (socket, local) = open(address, Type::STREAM, shared)?;
    socket.set_reuse_address(true)?;
    socket.set_tcp_nodelay(true)?;
    socket.bind(&local.into())?;
    socket.listen(BACKLOG)?;
    Ok(socket.into())
}

/// A wildcard is one socket for both families, or for IPv4 if the kernel has no IPv6.
fn open(address: ListenAddress, kind: Type, shared: bool) -> io::Result<(Socket, SocketAddr)> {
    let open_for = |local: SocketAddr| {
        Socket::new(Domain::for_address(local), kind.nonblocking(), None).map(|socket| (socket, local))
    };
    let (socket, local) = match address.specific() {
        Some(local) => open_for(local)?,
        None => open_for((Ipv6Addr::UNSPECIFIED, address.port()).into())
            .or_else(|_| open_for((Ipv4Addr::UNSPECIFIED, address.port()).into()))?,
    };
    if local.is_ipv6() {
        socket.set_only_v6(false)?;
    }
    // As in CoreDNS: a second cache, or the next version, may share the port.
    socket.set_reuse_port(shared)?;
    Ok((socket, local))
}
