//! The `bind` lines that a stock image refuses, though Doorstep takes them.

use std::collections::HashMap;
use std::net::IpAddr;

use doorstep_corefile::{Block, Diagnostic, Word};

use super::Image;

pub fn faults(image: Image, block: &Block) -> Vec<Diagnostic> {
    let (mut found, mut bound) = (Vec::new(), HashMap::new());
    for line in block.directives.iter().filter(|line| line.name.text == "bind") {
        // Only the last `except` counts.
        let except = line.options.last().map_or(&[][..], |option| &option.args);
        let labels = line.args.iter().chain(except).filter(|word| is_label(&word.text));
        found.extend(labels.map(|word| image.refuses(word, "an address's label", "name the interface or the address")));
        let excepted: Vec<_> = except.iter().flat_map(addresses).collect();
        // What an exception leaves of another machine's interface is unknown here.
        let is_known = |address: &str| except.is_empty() || address.parse::<IpAddr>().is_ok();
        for word in line.args.iter().filter(|word| !word.has_unset_variable()) {
            for address in addresses(word).filter(|address| is_known(address) && !excepted.contains(address)) {
                found.extend(bound.insert(address, word).map(|first| {
                    let fault = first.error(format!("{image} refuses to bind `{address}` twice in one block"));
                    fault.help(format!("remove it here, or at {}", word.span)).mentions(&word.span)
                }));
            }
        }
    }
    found
}

/// CoreDNS compares addresses as text.
fn addresses(word: &Word) -> impl Iterator<Item = &str> {
    if word.text == "lo" { "127.0.0.1 ::1" } else { &word.text }.split(' ')
}

/// Such as `eth0:1`.
fn is_label(text: &str) -> bool {
    text.matches(':').count() == 1 && text.starts_with(char::is_alphabetic) && !text.contains('.')
}
