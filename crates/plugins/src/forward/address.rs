//! How an upstream is written.

use std::net::{IpAddr, SocketAddr};

/// An address with or without a port. A link-local one may name its interface after `%`.
pub fn parse_address(text: &str, default_port: u16) -> Option<SocketAddr> {
    let (host, port) = split_port(text, default_port)?;
    let (ip, interface) = host.split_once('%').map_or((host, None), |(ip, interface)| (ip, Some(interface)));
    let mut address = SocketAddr::new(ip.parse::<IpAddr>().ok()?.to_canonical(), port);
    if let (SocketAddr::V6(address), Some(interface)) = (&mut address, interface) {
        let index = || std::fs::read_to_string(format!("/sys/class/net/{interface}/ifindex")).ok()?.trim().parse().ok();
        address.set_scope_id(interface.parse().ok().or_else(index).unwrap_or(0));
    }
    Some(address)
}

/// Takes the name out of `192.0.2.53%dns.example.org:853` or `[fd00::53%dns.example.org]:853`.
pub fn split_server_name(host: &str) -> (String, Option<&str>) {
    let Some((address, rest)) = host.split_once('%') else { return (host.to_owned(), None) };
    let (name, after) = rest.split_at(rest.find([']', ':']).unwrap_or(rest.len()));
    let needs_brackets = address.contains(':') && !address.starts_with('[');
    (if needs_brackets { format!("[{address}]{after}") } else { format!("{address}{after}") }, Some(name))
}

/// A host's name with or without a port. Its last label begins with a letter, which a mistyped address's does not.
pub fn parse_host(text: &str, default_port: u16) -> Option<(&str, u16)> {
    let (host, port) = split_port(text, default_port)?;
    let is_label = |label: &str| {
        label.starts_with(|c: char| c.is_ascii_alphanumeric())
            && label.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
    };
    let mut labels = host.strip_suffix('.').unwrap_or(host).rsplit('.').peekable();
    let is_name = labels.peek()?.starts_with(|c: char| c.is_ascii_alphabetic()) && labels.all(is_label);
    is_name.then_some((host, port))
}

fn split_port(text: &str, default_port: u16) -> Option<(&str, u16)> {
    let (host, port) = match text.strip_prefix('[') {
        Some(bracketed) => match bracketed.split_once(']')? {
            (host, "") => (host, None),
            (host, rest) => (host, Some(rest.strip_prefix(':')?)),
        },
        None => match text.split_once(':') {
            Some((host, port)) if !port.contains(':') => (host, Some(port)),
            _ => (text, None),
        },
    };
    Some((host, port.map_or(Some(default_port), |port| port.parse().ok().filter(|&port| port > 0))?))
}
