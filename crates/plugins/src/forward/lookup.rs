//! Finds the addresses of an upstream that is given by name. It blocks, and runs only while a Corefile is loaded.

use std::io::{self, ErrorKind};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs, UdpSocket};
use std::time::{Duration, Instant};

use doorstep_wire::{Answer, Edns, Name, Query, Question, Rtype, Section};

/// For each query, as in CoreDNS.
const TIMEOUT: Duration = Duration::from_secs(2);
const UDP_SIZE: u16 = 1232;

/// Asks `resolvers` in turn, or the system's resolver if there are none.
/// The addresses are sorted, so that a rotating answer is no change to a reload.
pub fn addresses_of(host: &str, resolvers: &[SocketAddr]) -> io::Result<Vec<IpAddr>> {
    let mut found = match resolvers {
        [] => (host, 0).to_socket_addrs()?.map(|address| address.ip()).collect(),
        [first, others @ ..] => {
            let name = host.parse().map_err(io::Error::other)?;
            others.iter().fold(ask_both(*first, &name), |found, next| found.or_else(|_| ask_both(*next, &name)))?
        }
    };
    found.sort_unstable();
    found.dedup();
    Ok(found)
}

fn ask_both(resolver: SocketAddr, name: &Name) -> io::Result<Vec<IpAddr>> {
    let mut found = ask(resolver, name, Rtype::A)?;
    // Some resolvers never answer AAAA.
    found.extend(ask(resolver, name, Rtype::AAAA).unwrap_or_default());
    if found.is_empty() { Err(io::Error::other(format!("{resolver} knows none"))) } else { Ok(found) }
}

fn ask(resolver: SocketAddr, name: &Name, rtype: Rtype) -> io::Result<Vec<IpAddr>> {
    let (mut query, id) = (Query::new(Question::new(name.clone(), rtype)), rand::random());
    query.edns = Some(Edns { udp_size: UDP_SIZE, dnssec_ok: false });
    let mut message = Vec::new();
    query.write(id, UDP_SIZE, &mut message);

    let any: IpAddr = if resolver.is_ipv4() { Ipv4Addr::UNSPECIFIED.into() } else { Ipv6Addr::UNSPECIFIED.into() };
    let socket = UdpSocket::bind((any, 0))?;
    socket.connect(resolver)?;
    socket.send(&message)?;
    let (deadline, mut buffer) = (Instant::now() + TIMEOUT, [0; UDP_SIZE as usize]);
    while let Some(left) = deadline.checked_duration_since(Instant::now()) {
        socket.set_read_timeout(Some(left))?;
        let reply = match socket.recv(&mut buffer) {
            Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => continue,
            length => &buffer[..length?],
        };
        if let Ok(answer) = Answer::parse(reply)
            && reply.starts_with(&id.to_be_bytes())
            && answer.is_for(&query.question)
        {
            return Ok(answer.section(Section::Answer).filter_map(|record| record.address()).collect());
        }
    }
    Err(io::Error::other(format!("{resolver} does not answer")))
}
