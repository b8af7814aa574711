//! Directives that load, but together cannot do what was meant. What one directive shows alone is its own to report.

use std::collections::HashSet;
use std::net::{IpAddr, SocketAddr};

use doorstep_corefile::{Block, Diagnostic, Directive, Word};

use crate::images::{Image, is_in};

/// Directives that work on queries, but leave the answer to another.
const PASSING: &str = "acl autopath bufsize cache dns64 header loadbalance log loop minimal no_aaaa nsid rewrite";
/// Directives that serve the process, and may fill a block alone.
const SERVING: &str = "bind cancel debug errors health metadata multisocket pprof prometheus ready reload root \
    timeouts trace view";

pub fn block(block: &Block, image: Option<Image>) -> Vec<Diagnostic> {
    let mut found = Vec::from_iter(stray_directive(block).or_else(|| nothing_answers(block)));
    found.extend(block.keys.iter().filter_map(odd_zone));
    found.extend(forwards_to_itself(block));
    found.extend(hidden_templates(block));
    found.extend(image.and_then(|image| cache_before_acl(block, image)));
    found
}

fn named<'a>(block: &'a Block, name: &'a str) -> impl Iterator<Item = &'a Directive> {
    block.directives.iter().filter(move |directive| directive.name.text == name)
}

/// A directive below its block's `}` starts a block without braces, for zones such as `cache` and `30`.
fn stray_directive(block: &Block) -> Option<Diagnostic> {
    let (first, last) = (block.keys.first()?, &block.keys.last()?.span);
    let has_braces = last.source().text()[last.range().end..].trim_start().starts_with('{');
    (!has_braces && Image::is_plugin(&first.text)).then(|| {
        let doubt = first.warning(format!("`{}` is outside any server block, so it is taken for a zone", first.text));
        doubt.help("move it between a block's braces")
    })
}

/// Keys that load as zones, but hold none of the names that were meant.
fn odd_zone(key: &Word) -> Option<Diagnostic> {
    let text = key.text.trim_start_matches("dns://");
    let zone = text.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(text, |(zone, _)| zone);
    let help = match zone {
        _ if zone.contains(',') => "put a space between zones",
        _ if zone.starts_with('*') => "leave out `*.`: a zone holds all names below it",
        _ if zone.parse::<IpAddr>().is_ok() => {
            "`bind` sets the address to listen on; a reverse zone needs `/` and a length"
        }
        _ if !zone.is_ascii() => "write it as clients send it, in the form that starts with `xn--`",
        _ => return None,
    };
    Some(key.warning(format!("no usual query is for a name in the zone `{zone}`")).help(help))
}

fn nothing_answers(block: &Block) -> Option<Diagnostic> {
    let mut working = block.directives.iter().filter(|directive| !is_in(SERVING, &directive.name.text)).peekable();
    if working.peek().is_none() && !block.directives.is_empty() {
        return None;
    }
    // A block with `acl` alone is a usual way to refuse a zone.
    working.all(|directive| is_in(PASSING, &directive.name.text) && directive.name.text != "acl").then(|| {
        let doubt = block.keys[0].warning("no directive of this block answers, so its queries get SERVFAIL");
        doubt.help("add one such as `forward`: a query never passes from one block to another")
    })
}

fn forwards_to_itself(block: &Block) -> Option<Diagnostic> {
    let bound: HashSet<IpAddr> =
        named(block, "bind").flat_map(|bind| &bind.args).filter_map(|word| word.text.parse().ok()).collect();
    let is_everywhere = named(block, "bind").next().is_none() || bound.iter().any(IpAddr::is_unspecified);
    // A view or a rewrite can make the second pass differ from the first.
    if named(block, "view").chain(named(block, "rewrite")).next().is_some() {
        return None;
    }
    // Only a port that the zone names is sure: a flag sets the default one.
    let ports: HashSet<u16> = block.keys.iter().filter_map(|key| key.text.rsplit_once(':')?.1.parse().ok()).collect();
    // A line for another zone may well hand its names to another block of this server.
    let lines = named(block, "forward").filter(|line| line.args.first().is_some_and(|from| from.text == "."));
    let own = lines.flat_map(|line| &line.args[1..]).find(|word| {
        let text = word.text.trim_start_matches("dns://");
        text.parse().or_else(|_| text.parse().map(|address| SocketAddr::new(address, 53))).is_ok_and(|server| {
            ports.contains(&server.port())
                && (bound.contains(&server.ip()) || is_everywhere && server.ip().is_loopback())
        })
    })?;
    Some(own.warning("this block listens here, so it would forward to itself").help("name another server"))
}

fn hidden_templates(block: &Block) -> Option<Diagnostic> {
    let no_aaaa = named(block, "no_aaaa").next()?;
    let template = named(block, "template").find_map(|line| line.args.get(1).filter(|rtype| rtype.text == "AAAA"))?;
    let doubt = template.warning(format!("no AAAA query gets past the `no_aaaa` at {}", no_aaaa.name.span));
    Some(doubt.help("remove this template; `hosts` can still give a name an IPv6 address").mentions(&no_aaaa.name.span))
}

fn cache_before_acl(block: &Block, image: Image) -> Option<Diagnostic> {
    named(block, "cache").next().filter(|_| image.runs_before("cache", "acl"))?;
    let mut words = named(block, "acl").flat_map(|acl| &acl.options).flat_map(|rule| &rule.args);
    let doubt = words.find(|word| word.text.eq_ignore_ascii_case("net"))?;
    let doubt = doubt.warning(format!("{image} runs `cache` before `acl`, so any client gets a cached answer"));
    Some(doubt.help("use CoreDNS 1.14.7 or later, or take `cache` out of this block"))
}
