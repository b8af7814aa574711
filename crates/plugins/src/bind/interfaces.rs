//! The addresses that an interface's name stands for.

use std::net::{IpAddr, SocketAddr, SocketAddrV6};

use if_addrs::Interface;

/// `all` has an entry for each address. One with a label, such as `eth0:1`, is listed under that.
pub fn addresses_of(name: &str, all: &[Interface]) -> Vec<SocketAddr> {
    let own = all.iter().filter(|entry| entry.name == name || entry.name.split(':').next() == Some(name));
    let address = |entry: &Interface| match entry.ip() {
        IpAddr::V6(ip) if ip.is_unicast_link_local() => SocketAddrV6::new(ip, 0, 0, entry.index.unwrap_or(0)).into(),
        ip => SocketAddr::new(ip, 0),
    };
    own.map(address).collect()
}
