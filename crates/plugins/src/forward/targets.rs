//! The upstreams that a `forward` line names: by address, by host name or through a resolv.conf.

use std::net::SocketAddr;

use doorstep_corefile::{Diagnostic, Source, Word};
use doorstep_server::Setup;
use doorstep_upstream::{MAX_UPSTREAMS, Target, Tls};

use super::address::{parse_address, parse_host, split_server_name};
use super::lookup;
use super::tls::TlsOptions;

/// Offline, what only the machine that runs it can know is left out.
pub fn read(
    setup: &mut Setup<'_>,
    words: &[Word],
    tls: &TlsOptions<'_>,
    resolvers: &[SocketAddr],
) -> Result<Vec<Target>, Diagnostic> {
    let mut targets = Vec::<Target>::new();
    let config = tls.config(setup, words.iter().find(|word| word.text.starts_with("tls://")))?;
    for word in words {
        let found: Vec<_> = match word.text.split_once("://").unwrap_or(("dns", &word.text)) {
            _ if setup.is_placeholder(word) => Vec::new(),
            ("dns", server) => {
                let addresses = match read_resolv_conf(setup, word, server)? {
                    Some(listed) => listed,
                    None => addresses_of(setup, word, server, 53, resolvers)?,
                };
                addresses.into_iter().map(|address| Target { address, tls: None }).collect()
            }
            ("tls", server) => {
                let (server, own_name) = split_server_name(server);
                let name = tls.name_for(word, own_name, parse_host(&server, 853).map(|(host, _)| host))?;
                let target = |address: SocketAddr| {
                    let server_name = name.clone().unwrap_or(address.ip().into());
                    Target { address, tls: config.clone().map(|config| Tls { config, server_name }) }
                };
                addresses_of(setup, word, &server, 853, resolvers)?.into_iter().map(target).collect()
            }
            (scheme, _) => {
                let fault = word.error(format!("Doorstep does not forward over `{scheme}://`"));
                return Err(fault.help("use plain DNS, or `tls://`").only_here());
            }
        };
        for target in found {
            let is_same =
                |known: &Target| known.address == target.address && known.tls.is_some() == target.tls.is_some();
            if !targets.iter().any(is_same) {
                targets.push(target);
            }
        }
        if targets.len() > MAX_UPSTREAMS {
            return Err(word.error(format!("this makes more than {MAX_UPSTREAMS} upstreams")).help("name fewer"));
        }
    }
    if targets.is_empty() && !setup.is_offline() {
        let fault = words[0].error(format!("`{}` names no nameserver", words[0].text));
        return Err(fault.help("give it a line such as `nameserver 192.0.2.53`"));
    }
    Ok(targets)
}

/// `None` if `server` is no file: it is an address, or else it is missing and does not look like a path.
fn read_resolv_conf(setup: &mut Setup<'_>, word: &Word, server: &str) -> Result<Option<Vec<SocketAddr>>, Diagnostic> {
    if parse_address(server, 53).is_some() {
        return Ok(None);
    }
    let is_mistyped_address = server.starts_with(|c: char| c.is_ascii_digit() || c == '[');
    let is_path = !is_mistyped_address && (server.contains('/') || server.ends_with(".conf"));
    if setup.is_offline() {
        // This machine's resolv.conf says nothing about the node's.
        return Ok(is_path.then(Vec::new));
    }
    match setup.read_file(word) {
        Ok(file) => Ok(file.as_deref().map(nameservers)),
        Err(fault) if is_path => Err(fault),
        Err(_) => Ok(None),
    }
}

/// As glibc does, this passes over lines that it cannot read.
fn nameservers(file: &Source) -> Vec<SocketAddr> {
    crate::common::resolv_conf::values(file, &["nameserver"])
        .filter_map(|mut words| parse_address(words.next()?, 53))
        .collect()
}

/// `server` is an address or a host's name.
fn addresses_of(
    setup: &mut Setup<'_>,
    word: &Word,
    server: &str,
    default_port: u16,
    resolvers: &[SocketAddr],
) -> Result<Vec<SocketAddr>, Diagnostic> {
    if let Some(address) = parse_address(server, default_port) {
        return Ok(vec![address]);
    }
    let Some((host, port)) = parse_host(server, default_port) else {
        let fault = word.invalid("an IP address, a host name or a resolv.conf");
        let help = "write it like `192.0.2.53`, `[fd00::53]:5353` or `/etc/resolv.conf`";
        return Err(if fault.help.is_some() { fault } else { fault.help(help) });
    };
    if setup.is_offline() {
        return Ok(Vec::new());
    }
    let found = setup.renew(format!("{host} at {resolvers:?}").as_bytes(), || {
        lookup::addresses_of(host, resolvers).map_err(|error| {
            let fault = word.error(format!("cannot find the address of `{host}`: {error}"));
            fault.help("write its address, or name a server that knows it with `resolver`")
        })
    })?;
    setup.depend_on(format!("{found:?}").as_bytes());
    Ok(found.iter().map(|&ip| SocketAddr::new(ip, port)).collect())
}
