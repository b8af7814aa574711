//! `bind`: the addresses that a block listens on.

#[cfg(test)]
mod tests;

use std::net::{IpAddr, SocketAddr, SocketAddrV6};

use doorstep_corefile::{Diagnostic, Directive, Word};
use doorstep_server::{Plugin, Setup};

pub enum Bind {}

impl Plugin for Bind {
    fn setup(directives: &[Directive], setup: &mut Setup<'_>) -> Result<Option<Bind>, Diagnostic> {
        for address in setup.each(directives, read_line).into_iter().flatten() {
            if !setup.block.addresses.contains(&address) {
                setup.block.addresses.push(address);
            }
        }
        Ok(None)
    }
}

fn read_line(setup: &mut Setup<'_>, directive: &Directive) -> Result<Vec<SocketAddr>, Diagnostic> {
    let mut excepted = Vec::new();
    for option in &directive.options {
        if option.name.text != "except" {
            return Err(directive.unknown_option(option, &["except"]));
        }
        excepted.extend(addresses(setup, option.at_least(1)?)?);
    }
    let mut kept = addresses(setup, directive.at_least(1)?)?;
    kept.retain(|address| !excepted.iter().any(|other| other.ip() == address.ip()));
    if kept.is_empty() {
        let fault = directive.name.error("this `bind` leaves no address to listen on");
        return Err(fault.help("name an address, or an interface that has one besides those in `except`"));
    }
    Ok(kept)
}

fn addresses(setup: &Setup<'_>, words: &[Word]) -> Result<Vec<SocketAddr>, Diagnostic> {
    let mut found = Vec::new();
    for word in words {
        match word.text.parse::<IpAddr>() {
            Ok(address) => found.push((address.to_canonical(), 0).into()),
            Err(_) if setup.is_placeholder(word) || setup.is_offline() && is_interface_name(&word.text) => {
                found.push(stand_in(word));
            }
            Err(_) if is_interface_name(&word.text) => found.extend(interface_addresses(word)?),
            Err(_) => return Err(word.invalid("an IP address or an interface's name")),
        }
    }
    Ok(found)
}

/// Linux allows nearly any 15 bytes, but digits and dots alone are a mistyped address.
fn is_interface_name(text: &str) -> bool {
    text.len() <= 15 && !text.contains(['/', ',']) && text.starts_with(|c: char| c.is_ascii_alphabetic())
}

/// For an address that is unknown here: equal words get equal ones, from the block for discarded traffic.
fn stand_in(word: &Word) -> SocketAddr {
    let hash = ahash::RandomState::with_seed(0).hash_one(word.span.text());
    (IpAddr::V6((0x100 << 112 | u128::from(hash)).into()), 0).into()
}

fn interface_addresses(word: &Word) -> Result<Vec<SocketAddr>, Diagnostic> {
    let interfaces =
        if_addrs::get_if_addrs().map_err(|error| word.error(format!("cannot list the interfaces: {error}")))?;
    let own = interfaces.iter().filter(|interface| interface.name == word.text).map(|interface| match interface.ip() {
        IpAddr::V6(ip) if ip.is_unicast_link_local() => {
            SocketAddrV6::new(ip, 0, 0, interface.index.unwrap_or(0)).into()
        }
        ip => SocketAddr::new(ip, 0),
    });
    Some(own.collect::<Vec<_>>()).filter(|own| !own.is_empty()).ok_or_else(|| {
        let fault = word.error(format!("`{}` is neither an IP address nor an interface that has one", word.text));
        fault.suggest(&word.text, interfaces.iter().map(|interface| interface.name.as_str()))
    })
}
