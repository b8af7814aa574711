//! The words in front of a server block, and where they make the server listen.

use std::fmt;
use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::str::FromStr;

use doorstep_corefile::{Diagnostic, Span, Word};
use doorstep_wire::Name;

use super::zones::{parse_zones, split_port};

/// One zone on one port.
#[derive(Clone, Debug)]
pub struct Key {
    pub zone: Name,
    pub port: u16,
    pub span: Span,
    /// Only offline: the true zone is unknown here, and `zone` stands in for it.
    pub is_placeholder: bool,
}

impl Key {
    /// A network in CIDR form can stand for several zones.
    pub(crate) fn parse(word: &Word, default_port: u16) -> Result<Vec<Key>, Diagnostic> {
        if let Some((scheme, _)) = word.text.split_once("://").filter(|(scheme, _)| *scheme != "dns") {
            let fault = word.error(format!("Doorstep does not serve `{scheme}://`"));
            return Err(fault.help("it serves plain DNS over UDP and TCP: write `dns://`, or no scheme").only_here());
        }
        let port = match split_port(&word.text).1 {
            None => default_port,
            Some(port) => port.parse().map_err(|_| word.invalid("a port from 0 to 65535 after the colon"))?,
        };
        Ok(parse_zones(word)?
            .into_iter()
            .map(|zone| Key { zone, port, span: word.span.clone(), is_placeholder: false })
            .collect())
    }
}

/// A port on one address, or on all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ListenAddress {
    host: Option<SocketAddr>,
    port: u16,
}

impl ListenAddress {
    pub fn wildcard(port: u16) -> ListenAddress {
        ListenAddress { host: None, port }
    }

    /// `host`'s own port is ignored.
    pub fn at(mut host: SocketAddr, port: u16) -> ListenAddress {
        host.set_port(port);
        ListenAddress { host: Some(host), port }
    }

    pub fn port(self) -> u16 {
        self.port
    }

    /// `None` for all addresses of both families, which is also what `0.0.0.0` means to CoreDNS.
    pub fn specific(self) -> Option<SocketAddr> {
        self.host.filter(|host| !host.ip().is_unspecified())
    }

    /// As `from_str`, but any host name will do. This may ask the system's resolver.
    pub fn resolve(text: &str) -> Option<ListenAddress> {
        let resolved = || text.to_socket_addrs().ok()?.min_by_key(SocketAddr::is_ipv6);
        text.parse().ok().or_else(|| resolved().map(ListenAddress::from))
    }
}

impl From<SocketAddr> for ListenAddress {
    fn from(address: SocketAddr) -> ListenAddress {
        ListenAddress::at(address, address.port())
    }
}

impl FromStr for ListenAddress {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<ListenAddress, Self::Err> {
        let parsed = match text.rsplit_once(':') {
            Some(("", port)) => port.parse().ok().map(ListenAddress::wildcard),
            Some(("localhost", port)) => {
                port.parse().ok().map(|port| SocketAddr::from((Ipv4Addr::LOCALHOST, port)).into())
            }
            _ => text.parse::<SocketAddr>().ok().map(ListenAddress::from),
        };
        parsed.ok_or("write it like `:9153`, `10.0.0.1:9153` or `[fd00::1]:9153`")
    }
}

impl fmt::Display for ListenAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.host {
            Some(host) => host.fmt(f),
            None => write!(f, ":{}", self.port),
        }
    }
}
