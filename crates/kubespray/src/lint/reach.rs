//! Settings of CoreDNS for names that the cache never sends there.

use doorstep_corefile::Diagnostic;

use super::leads_to;
use crate::settings::zones::{canonical, is_within};
use crate::settings::{Fragment, Origin, Settings};

pub fn check(settings: &Settings) -> Vec<Diagnostic> {
    let (Some(cache), Some(coredns)) = (&settings.cache, &settings.coredns) else { return Vec::new() };
    let own = settings.common.cluster_zones().map(|zone| canonical(&zone.value));
    // Each zone of the cache but the root, and whether its queries go to CoreDNS.
    let mut zones: Vec<(String, bool)> =
        own.chain(["in-addr.arpa".into(), "ip6.arpa".into()]).map(|zone| (zone, true)).collect();
    for block in &cache.external_zones {
        let to_coredns =
            block.nameservers.iter().any(|server| coredns.sets.iter().any(|set| leads_to(server, &set.address)));
        zones.extend(block.names().map(|zone| (zone, to_coredns)));
    }
    let block_of =
        |name: &str| zones.iter().filter(|(zone, _)| is_within(name, zone)).max_by_key(|(zone, _)| zone.len());
    let reaches = |name: &str| {
        block_of(name).is_some_and(|block| block.1)
            || zones.iter().any(|(zone, reached)| *reached && is_within(zone, name))
    };

    let service = coredns.sets.first().map_or("", |set| &set.address.value);
    let unreached = |origin: &Origin, name: &str| {
        let doubt = origin
            .warning(format!("pods never reach this: they ask the cache, which does not send `{name}` to CoreDNS"));
        doubt.help(format!("add {{zones: [{name}], nameservers: [{service}]}} to nodelocaldns_external_zones"))
    };
    let mut found = Vec::new();
    for rule in coredns.rewrites.iter().chain(&coredns.hook) {
        found.extend(rewritten_name(rule).filter(|name| !reaches(name)).map(|name| unreached(&rule.place(), &name)));
    }
    if let Some(served) = &coredns.extra_domains {
        let names = served.value.split(' ').filter(|name| !name.contains('/')).map(canonical);
        found.extend(names.filter(|name| !reaches(name)).map(|name| unreached(&served.place_of(&name), &name)));
    }
    for block in &coredns.external_zones {
        // The cache may well send such a zone straight to its servers.
        let names = block.names().filter(|name| !name.contains('/') && block_of(name).is_none() && !reaches(name));
        found.extend(names.map(|name| unreached(&block.zones[0].origin, &name)));
    }
    found
}

/// The zone that holds all names which a `rewrite name` rule applies to, if the rule shows one.
fn rewritten_name(rule: &Fragment) -> Option<String> {
    let words = rule.words.iter().map(String::as_str).filter(|word| !["{", "stop", "continue"].contains(word));
    let name = match words.collect::<Vec<_>>()[..] {
        ["rewrite", "name", "prefix" | "substring", ..] => return None,
        ["rewrite", "name", "regex", pattern, ..] if !pattern.contains('|') => {
            let plain = pattern.trim_end_matches('$').replace(r"\.", ".");
            let end = plain.rsplit(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c)).next()?;
            // What comes before the first dot is only a part of a label.
            if end.len() == plain.trim_start_matches('^').len() { end } else { end.split_once('.')?.1 }.to_owned()
        }
        ["rewrite", "name", "regex", ..] => return None,
        ["rewrite", "name", "exact" | "suffix", name, ..] | ["rewrite", "name", name, ..] => name.to_owned(),
        _ => return None,
    };
    Some(canonical(&name)).filter(|name| !name.is_empty())
}
