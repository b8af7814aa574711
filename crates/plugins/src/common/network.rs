//! Networks that clients' addresses are compared with.

use ipnet::IpNet;

/// Writes a network of IPv4-mapped addresses as IPv4, since a client of IPv4 never shows a mapped address.
pub fn unmapped(network: IpNet) -> IpNet {
    let address = network.addr().to_canonical();
    let length = network.prefix_len().checked_sub(96).filter(|_| address.is_ipv4());
    length.and_then(|length| IpNet::new(address, length).ok()).unwrap_or(network)
}
