use std::net::Ipv6Addr;

use doorstep_corefile::{Diagnostic, Directive, Word};
use doorstep_server::Setup;
use ipnet::Ipv6Net;

use super::Dns64;
use crate::common::joined;

const WELL_KNOWN_PREFIX: Ipv6Net = Ipv6Net::new_assert(Ipv6Addr::new(0x64, 0xff9b, 0, 0, 0, 0, 0, 0), 96);

pub fn read(directives: &[Directive], setup: &mut Setup<'_>) -> Dns64 {
    let mut dns64 = Dns64 { prefix: WELL_KNOWN_PREFIX, translate_all: false, allow_ipv4: false };
    setup.each(directives, |setup, directive| {
        let directive = &*joined::split(directive);
        setup.each(&directive.options, |setup, option| {
            match option.name.text.as_str() {
                "prefix" => dns64.prefix = read_prefix(setup, &option.exactly::<1>()?[0])?,
                "translate_all" => dns64.translate_all = option.exactly::<0>().map(|_| true)?,
                "allow_ipv4" => dns64.allow_ipv4 = option.exactly::<0>().map(|_| true)?,
                _ => return Err(directive.unknown_option(option, &["prefix", "translate_all", "allow_ipv4"])),
            }
            option.no_options()
        });
        if let [word] = directive.between(0, 1)? {
            dns64.prefix = read_prefix(setup, word)?;
        }
        Ok(())
    });
    dns64
}

fn read_prefix(setup: &Setup<'_>, word: &Word) -> Result<Ipv6Net, Diagnostic> {
    if setup.is_placeholder(word) {
        return Ok(WELL_KNOWN_PREFIX);
    }
    let fits = |prefix: &Ipv6Net| (32..=96).contains(&prefix.prefix_len()) && prefix.prefix_len().is_multiple_of(8);
    word.text.parse().ok().filter(fits).ok_or_else(|| {
        word.invalid("an IPv6 prefix").help("write it like `64:ff9b::/96`; the length is a multiple of 8 from 32 to 96")
    })
}
