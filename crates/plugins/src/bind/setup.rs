//! Reads `bind ADDRESS|INTERFACE... { except ... }`.

use std::net::{IpAddr, SocketAddr};

use doorstep_corefile::{Diagnostic, Directive, Word};
use doorstep_server::Setup;

use super::interfaces;

pub fn read(directives: &[Directive], setup: &mut Setup<'_>) -> Result<(), Diagnostic> {
    for address in setup.each(directives, read_line).into_iter().flatten() {
        if !setup.block.addresses.contains(&address) {
            setup.block.addresses.push(address);
        }
    }
    Ok(())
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
            Err(_) if setup.is_placeholder(word) || setup.is_offline() && looks_like_interface(&word.text) => {
                found.push(stand_in(word));
            }
            Err(_) if setup.is_offline() => return Err(not_an_address(word)),
            Err(_) => found.extend(interface_addresses(word)?),
        }
    }
    Ok(found)
}

/// Linux allows nearly any 15 bytes, but a word with `::`, or with only digits before a dot, is a mistyped address.
/// `localhost`, or a word with a port or of three labels, is a host's name.
fn looks_like_interface(text: &str) -> bool {
    let stem = text.split(['.', ':']).next().unwrap_or_default();
    let has_port =
        text.split_once(':').is_some_and(|(host, _)| host.contains('.') && host.ends_with(char::is_alphabetic));
    let is_host = stem == "localhost" || has_port || text.matches('.').count() > 1 && !text.ends_with(char::is_numeric);
    !is_host
        && text.len() <= 15
        && !text.contains(['/', ',', '['])
        && !text.contains("::")
        && stem.contains(char::is_alphabetic)
}

fn not_an_address(word: &Word) -> Diagnostic {
    let fault = word.invalid("an IP address or an interface's name");
    if word.text == "localhost" { fault.help("write `127.0.0.1`, or `lo`") } else { fault }
}

/// For an address that is unknown here: equal words get equal ones, from the block for discarded traffic.
fn stand_in(word: &Word) -> SocketAddr {
    let hash = ahash::RandomState::with_seed(0).hash_one(word.span.text());
    (IpAddr::V6((0x100 << 112 | u128::from(hash)).into()), 0).into()
}

fn interface_addresses(word: &Word) -> Result<Vec<SocketAddr>, Diagnostic> {
    let all = if_addrs::get_if_addrs().map_err(|error| word.error(format!("cannot list the interfaces: {error}")))?;
    let own = interfaces::addresses_of(&word.text, &all);
    if !own.is_empty() {
        Ok(own)
    } else if looks_like_interface(&word.text) {
        let fault = word.error(format!("`{}` is neither an IP address nor an interface that has one", word.text));
        Err(fault.suggest(&word.text, all.iter().map(|interface| interface.name.as_str())))
    } else {
        Err(not_an_address(word))
    }
}
