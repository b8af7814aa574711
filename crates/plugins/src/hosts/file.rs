//! The text of a hosts file.

use std::net::IpAddr;
use std::sync::Arc;

use doorstep_corefile::{Diagnostic, Source};
use doorstep_server::Zones;
use doorstep_wire::Name;

use super::table::Pairs;

/// Enough to show what is wrong with a file, however long it is.
const MAX_WARNINGS: usize = 5;

pub const LINE_HELP: &str = "write an address and then its names, as in `192.0.2.1 web.example.org web`";

/// An interface after `%` means nothing to a client, and is dropped.
pub fn parse_address(text: &str) -> Option<IpAddr> {
    text.split('%').next()?.parse().ok()
}

/// Adds the names that lie within `zones`. As in the C library, what cannot be read is skipped. Returns warnings of that.
pub fn read(source: &Arc<Source>, zones: &Zones, pairs: &mut Pairs) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    let mut skip = |word: &str, why: &str| {
        if warnings.len() < MAX_WARNINGS {
            let warning = source.span_of(word).warning(format!("`{word}` is skipped: {why}"));
            warnings.push(warning.help(LINE_HELP));
        }
    };
    for line in source.text().split(['\n', '\r']) {
        let line = line.split_once('#').map_or(line, |(content, _)| content);
        // Files that were joined have a byte order mark on a later line.
        let mut words = line.trim_start_matches('\u{feff}').split_whitespace().peekable();
        let Some(first) = words.next() else { continue };
        match parse_address(first) {
            None => skip(first, "it is no address, so its line means nothing"),
            Some(_) if words.peek().is_none() => skip(first, "no name follows it"),
            Some(address) => words.for_each(|word| match word.parse::<Name>() {
                Ok(name) if zones.contains(&name) => pairs.add(&name, address),
                Ok(_) => {}
                Err(why) => skip(word, &why.to_string()),
            }),
        }
    }
    warnings
}
