//! Suppression of AAAA that harms, or that is done twice.

use std::net::Ipv6Addr;

use doorstep_corefile::Diagnostic;

use crate::settings::{Fragment, Origin, Settings, Written};

pub fn check(settings: &Settings) -> Vec<Diagnostic> {
    let switch = settings.cache.as_ref().map(|cache| &cache.suppress_aaaa).filter(|switch| switch.value);
    let cache_hooks = || settings.cache.iter().flat_map(|cache| cache.cluster_hook.iter().chain(&cache.root_hook));
    let coredns_hooks = settings.coredns.iter().flat_map(|coredns| coredns.hook.iter().chain(&coredns.rewrites));
    let mut found = Vec::new();

    if let Some(ipv6) = &settings.ipv6 {
        let message =
            format!("this cluster has IPv6, by {} at {}, and needs its AAAA records", ipv6.variable, ipv6.span);
        found.extend(switch.map(|switch| switch.origin.error(&message).help("turn the switch off")));
        for fragment in cache_hooks().chain(coredns_hooks).filter(|fragment| silences(fragment)) {
            found.push(fragment.place().warning(&message).help("remove it, or name the zones that it is for"));
        }
    }
    for fragment in cache_hooks().filter(|fragment| switch.is_some() && silences(fragment)) {
        let doubt = fragment.place().warning("nodelocaldns_suppress_aaaa does this already, and this gets in its way");
        found.push(doubt.help("remove it from the hook"));
    }

    let stock_switch = switch.filter(|_| settings.cache.as_ref().is_some_and(|cache| cache.doorstep_image.is_none()));
    let stock_hook = || cache_hooks().find(|fragment| silences(fragment) && !fragment.is("no_aaaa"));
    if let Some(cause) =
        stock_switch.map(|switch| &switch.origin).or_else(|| stock_hook().map(|fragment| &fragment.origin))
    {
        found.extend(settings.common.hosts.as_ref().and_then(|hosts| hidden_hosts(hosts, cause)));
    }
    found
}

/// Whether the directive empties the AAAA answers of its whole block.
fn silences(fragment: &Fragment) -> bool {
    let words: Vec<String> = fragment.words.iter().map(|word| word.to_lowercase()).collect();
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    match words[..] {
        ["no_aaaa", ..] | ["rewrite", .., "type", "aaaa", _] => true,
        ["template", _, "aaaa"] | ["template", _, "aaaa", "." | "{", ..] => {
            !words.contains(&"answer") && !words.contains(&"match")
        }
        _ => false,
    }
}

fn hidden_hosts(hosts: &Written, cause: &Origin) -> Option<Diagnostic> {
    let addresses = hosts.value.lines().filter_map(|line| line.split_whitespace().next());
    let mut hidden =
        addresses.filter(|word| word.split('%').next().is_some_and(|word| word.parse::<Ipv6Addr>().is_ok()));
    let first = hidden.next()?;
    let others = match hidden.count() {
        0 => String::new(),
        count => format!(" and {count} more"),
    };
    let doubt =
        hosts.place_of(first).warning(format!("{} hides the IPv6 entry {first}{others} from pods", cause.variable));
    Some(doubt.help("remove such entries, or use nodelocaldns_suppress_aaaa with doorstep_image, which answers them"))
}
