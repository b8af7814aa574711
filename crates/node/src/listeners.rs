//! Finds out whether any process on the host takes DNS queries at an address.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;

/// Whether another process has a UDP socket that would receive what is sent to `target`.
pub(crate) fn other_listens_at(target: SocketAddr) -> bool {
    // Ours is still open if a query outlasted the drain.
    let descriptors = fs::read_dir("/proc/self/fd").into_iter().flatten().flatten();
    let own: Vec<_> = descriptors.filter_map(|descriptor| fs::read_link(descriptor.path()).ok()).collect();
    sockets_at(target).any(|socket| !own.contains(&socket))
}

/// The sockets of this network namespace, each as `/proc/self/fd` would name it.
fn sockets_at(target: SocketAddr) -> impl Iterator<Item = PathBuf> {
    let tables = ["/proc/net/udp", "/proc/net/udp6"].into_iter().filter_map(|path| File::open(path).ok());
    let bound = tables.flat_map(|table| BufReader::new(table).lines().map_while(Result::ok));
    bound
        .filter(move |line| local_address(line).is_some_and(|local| covers(local, target)))
        .filter_map(|line| Some(format!("socket:[{}]", line.split_whitespace().nth(9)?).into()))
}

fn covers(local: SocketAddr, target: SocketAddr) -> bool {
    let wildcard = local.ip().is_unspecified() && (local.is_ipv6() || target.is_ipv4());
    local.port() == target.port() && (wildcard || local.ip().to_canonical() == target.ip())
}

/// The second column: the address as 32-bit words in host order, a colon, and the port, all in hexadecimal.
fn local_address(line: &str) -> Option<SocketAddr> {
    let (address, port) = line.split_whitespace().nth(1)?.split_once(':')?;
    let word = |at: usize| u32::from_str_radix(address.get(at..at + 8)?, 16).ok().map(u32::to_ne_bytes);
    let octets = (0..address.len()).step_by(8).map(word).collect::<Option<Vec<_>>>()?.concat();
    let address = match <[u8; 4]>::try_from(&octets[..]) {
        Ok(octets) => IpAddr::from(octets),
        Err(_) => IpAddr::from(<[u8; 16]>::try_from(octets).ok()?),
    };
    Some(SocketAddr::new(address, u16::from_str_radix(port, 16).ok()?))
}

#[cfg(test)]
mod tests {
    use std::net::UdpSocket;

    use super::*;

    #[test]
    fn an_open_socket_is_found_and_known_as_our_own() {
        let socket = UdpSocket::bind("127.53.0.1:0").unwrap();
        let address = socket.local_addr().unwrap();
        // The kernel's table is no snapshot, and may skip a line while other sockets close.
        assert!((0..5).any(|_| sockets_at(address).count() == 1));
        assert!(!other_listens_at(address));
        assert_eq!(sockets_at(SocketAddr::new([127, 53, 0, 2].into(), address.port())).count(), 0);
    }

    #[test]
    #[cfg(target_endian = "little")]
    fn ipv6_lines_are_read() {
        let line = "  7: 250000FD000000000000000010000000:0035 00000000000000000000000000000000:0000 07";
        assert_eq!(local_address(line), "[fd00:25::10]:53".parse().ok());
        assert_eq!(local_address("  sl  local_address rem_address"), None);
    }

    #[test]
    fn wildcards_cover_their_families() {
        let covers = |local: &str, target: &str| covers(local.parse().unwrap(), target.parse().unwrap());
        assert!(covers("[::]:53", "169.254.25.10:53"));
        assert!(covers("0.0.0.0:53", "169.254.25.10:53"));
        assert!(!covers("0.0.0.0:53", "[fd00::10]:53"));
        assert!(!covers("0.0.0.0:5353", "169.254.25.10:53"));
    }
}
