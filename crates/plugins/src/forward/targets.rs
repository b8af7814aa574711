//! The upstreams that a `forward` line names, directly or through a resolv.conf.

use std::net::{IpAddr, SocketAddr};

use doorstep_corefile::{Diagnostic, Source, Word};
use doorstep_server::Setup;
use doorstep_upstream::{MAX_UPSTREAMS, Target};

use super::tls::TlsOptions;

pub fn read(setup: &mut Setup<'_>, words: &[Word], tls: &TlsOptions<'_>) -> Result<Vec<Target>, Diagnostic> {
    let mut targets = Vec::<Target>::new();
    let config = tls.config(setup, words.iter().find(|word| word.text.starts_with("tls://")))?;
    for word in words {
        let found = match word.text.split_once("://").unwrap_or(("", &word.text)) {
            _ if setup.is_placeholder(word) => Vec::new(),
            ("" | "dns", host) => {
                plain_addresses(setup, word, host)?.into_iter().map(|address| Target { address, tls: None }).collect()
            }
            ("tls", host) => {
                let (address, name) = split_server_name(host);
                let address = parse_address(&address, 853).ok_or_else(|| not_an_address(word))?;
                vec![Target { address, tls: tls.for_target(config.as_ref(), word, address, name)? }]
            }
            (scheme, _) => {
                let fault = word.error(format!("Doorstep does not forward over `{scheme}://`"));
                return Err(fault.help("use plain DNS, or `tls://`").only_here());
            }
        };
        for target in found {
            if !targets
                .iter()
                .any(|known| known.address == target.address && known.tls.is_some() == target.tls.is_some())
            {
                targets.push(target);
            }
        }
        if targets.len() > MAX_UPSTREAMS {
            return Err(word.error(format!("this makes more than {MAX_UPSTREAMS} upstreams")).help("name fewer"));
        }
    }
    Ok(targets)
}

fn plain_addresses(setup: &mut Setup<'_>, word: &Word, host: &str) -> Result<Vec<SocketAddr>, Diagnostic> {
    if let Some(address) = parse_address(host, 53) {
        return Ok(vec![address]);
    }
    // Anything else is a file, but a missing one that does not look like a path was meant as an address or a host.
    let is_mistyped_address = host.starts_with(|c: char| c.is_ascii_digit() || c == '[');
    let is_path = !is_mistyped_address && (host.contains('/') || host.ends_with(".conf"));
    if setup.is_offline() {
        // This machine's resolv.conf says nothing about the node's.
        return if is_path { Ok(Vec::new()) } else { Err(not_an_address(word)) };
    }
    let file = setup.read_file(word).map_err(|fault| if is_path { fault } else { not_an_address(word) })?;
    let addresses = file.as_deref().map(nameservers).unwrap_or_default();
    if addresses.is_empty() {
        return Err(word
            .error(format!("`{host}` names no nameserver"))
            .help("give it a line such as `nameserver 192.0.2.53`"));
    }
    Ok(addresses)
}

fn not_an_address(word: &Word) -> Diagnostic {
    let help = "write it like `192.0.2.53`, `[fd00::53]:5353` or `/etc/resolv.conf`";
    let host = word.text.rsplit("://").next().unwrap_or_default();
    if host.starts_with(|c: char| c.is_ascii_alphabetic()) && !host.contains("::") && !host.ends_with(';') {
        return word.error(format!("Doorstep does not forward to host names, such as `{host}`")).help(help).only_here();
    }
    let fault = word.invalid("an IP address or a resolv.conf");
    if fault.help.is_some() { fault } else { fault.help(help) }
}

/// As glibc does, this passes over lines that it cannot read.
fn nameservers(file: &Source) -> Vec<SocketAddr> {
    let read = |line: &str| {
        let mut words = line.split(['#', ';']).next()?.split_whitespace();
        words.next().filter(|word| word.eq_ignore_ascii_case("nameserver"))?;
        parse_address(words.next()?, 53)
    };
    file.text().trim_start_matches('\u{feff}').split(['\n', '\r']).filter_map(read).collect()
}

/// An address with or without a port. A link-local one may name its interface after `%`.
fn parse_address(text: &str, default_port: u16) -> Option<SocketAddr> {
    let (host, port) = match text.strip_prefix('[').map(|rest| rest.split_once(']')) {
        Some(Some((host, ""))) => (host, None),
        Some(bracketed) => bracketed.and_then(|(host, rest)| Some((host, Some(rest.strip_prefix(':')?))))?,
        None => text
            .split_once(':')
            .filter(|(_, port)| !port.contains(':'))
            .map_or((text, None), |(host, port)| (host, Some(port))),
    };
    let (ip, interface) = host.split_once('%').map_or((host, None), |(ip, interface)| (ip, Some(interface)));
    let port = port.map_or(Some(default_port), |port| port.parse().ok().filter(|&port| port > 0))?;
    let mut address = SocketAddr::new(ip.parse::<IpAddr>().ok()?.to_canonical(), port);
    if let (SocketAddr::V6(address), Some(interface)) = (&mut address, interface) {
        let index = || std::fs::read_to_string(format!("/sys/class/net/{interface}/ifindex")).ok()?.trim().parse().ok();
        address.set_scope_id(interface.parse().ok().or_else(index).unwrap_or(0));
    }
    Some(address)
}

/// Takes the name out of `192.0.2.53%dns.example.org:853` or `[fd00::53%dns.example.org]:853`.
fn split_server_name(host: &str) -> (String, Option<&str>) {
    let Some((address, rest)) = host.split_once('%') else { return (host.to_owned(), None) };
    let (name, after) = rest.split_at(rest.find([']', ':']).unwrap_or(rest.len()));
    let needs_brackets = address.contains(':') && !address.starts_with('[');
    (if needs_brackets { format!("[{address}]{after}") } else { format!("{address}{after}") }, Some(name))
}
