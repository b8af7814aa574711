//! Arguments that came later than their directive or option, and forms that only Doorstep takes.

use std::net::Ipv6Addr;
use std::time::Duration;

use doorstep_corefile::{Diagnostic, Directive, Word, parse_duration};

use super::values::{type_fault, zone_fault};
use super::{Image, is_in, rewrite};
use crate::Version as V;

pub fn faults(image: Image, directive: &Directive) -> Vec<Diagnostic> {
    let options = |name: &'static str| directive.options.iter().filter(move |option| option.name.text == name);
    let since = |release, word: Option<&Word>, feature: &str| image.since(release, word?, feature);
    let first = directive.args.first();
    let is_weighted = first.is_some_and(|policy| policy.text == "weighted");
    let mut found = Vec::new();
    match directive.name.text.as_str() {
        "acl" => {
            let words = directive.options.iter().flat_map(|rule| &rule.args);
            found.extend(words.filter_map(|word| type_fault(image, word)));
        }
        "cache" => found.extend(options("serve_stale").filter_map(|option| stale_fault(image, option))),
        "dns64" if first.is_some() => found.extend(directive.options.first().map(|option| {
            let doubt = option.name.warning(format!("{image} ignores the options after a prefix argument"));
            doubt.help("move the prefix into the block, as `prefix`")
        })),
        "errors" => {
            let word = options("consolidate")
                .flat_map(|option| option.args.iter().skip(2))
                .find(|word| word.text == "show_first");
            found.extend(since(V(1, 14, 0), word, "`show_first`"));
        }
        "forward" => {
            found.extend(first.and_then(|zone| zone_fault(image, zone)));
            found.extend(directive.args.iter().skip(1).filter_map(|word| upstream_fault(image, word)));
            let spare = directive.args.get(16);
            found.extend(
                spare.map(|word| image.refuses(word, "more than 15 upstreams, even with repeats", "name fewer")),
            );
            found.extend(age_fault(image, directive));
        }
        "header" if image.coredns >= V(1, 12, 4) => {
            let rules = options("set").chain(options("clear"));
            found.extend(
                rules.map(|rule| image.refuses(&rule.name, "a rule with no selector", "put `response` before it")),
            );
        }
        "hosts" => {
            let below = directive.options.iter().skip_while(|line| line.name.text != "fallthrough");
            let entry = below.map(|line| &line.name).find(|word| word.text.contains(['.', ':']));
            found.extend(
                entry.map(|word| image.refuses(word, "an entry below `fallthrough`", "move `fallthrough` to the end")),
            );
        }
        "kubernetes" => {
            let selectors = directive.options.iter().filter(|line| is_in("labels namespace_labels", &line.name.text));
            let unequal = selectors.flat_map(|line| &line.args).filter(|word| word.text.contains("!="));
            found.extend(unequal.map(|word| image.refuses(word, "`!=` in a selector", "write `KEY notin (VALUE)`")));
        }
        "loadbalance" if is_weighted => {
            found.extend(since(V(1, 10, 1), first, "policy `weighted`"));
            found.extend(
                options("prefer").map(|option| image.refuses(&option.name, "`prefer` with `weighted`", "remove one")),
            );
        }
        "reload" => {
            let jitter =
                directive.args.get(1).filter(|word| parse_duration(&word.text).is_some_and(|time| time.is_zero()));
            found.extend(since(V(1, 14, 2), jitter, "jitter of zero"));
        }
        "rewrite" => found.extend(rewrite::fault(image, directive)),
        "template" => found.extend(directive.args.get(1).and_then(|word| type_fault(image, word))),
        _ => {}
    }
    found
}

fn age_fault(image: Image, forward: &Directive) -> Option<Diagnostic> {
    let last = |name: &str| forward.options.iter().rfind(|option| option.name.text == name)?.args.first();
    let expire = last("expire").map_or(Some(Duration::from_secs(10)), |word| parse_duration(&word.text))?;
    let age = last("max_age")?;
    let is_short = parse_duration(&age.text).is_some_and(|age| !age.is_zero() && age < expire);
    is_short
        .then(|| image.refuses(age, "a `max_age` below `expire`", "raise it, or lower `expire` from its default 10s"))
}

/// `serve_stale DURATION verify TIMEOUT TTL RECHECK`, or the same with `immediate` and no timeout.
fn stale_fault(image: Image, option: &Directive) -> Option<Diagnostic> {
    let rest = option.args.get(2..)?;
    let (timeout, later) = rest.split_at_checked(option.args[1].text.eq_ignore_ascii_case("verify").into())?;
    let too_new = |release, words: &[Word], feature| image.since(release, words.first()?, feature);
    too_new(V(1, 14, 4), timeout, "timeout for `verify`")
        .or_else(|| too_new(V(1, 14, 7), later, "TTL for stale answers"))
}

fn upstream_fault(image: Image, word: &Word) -> Option<Diagnostic> {
    let (scheme, server) = word.text.split_once("://").unwrap_or(("dns", &word.text));
    let is_address = server.contains("::") || server.parse::<Ipv6Addr>().is_ok();
    let may_be_file = server.contains('/') || server.ends_with(".conf");
    let is_host = server.starts_with(char::is_alphabetic) && !is_address && !may_be_file && !word.has_unset_variable();
    match scheme {
        "https" if server.contains('/') => {
            Some(image.refuses(word, "a path in an upstream", "it adds `/dns-query` itself"))
        }
        "https" => image.since(V(1, 14, 5), word, "upstreams over HTTPS"),
        "dns" | "tls" if is_host => image.since(V(1, 14, 4), word, "upstreams by host name"),
        "tls" if server.contains('%') => image.since(V(1, 13, 2), word, "server name after `%`"),
        "dns" | "tls" if server.ends_with(']') => {
            image.since(V(1, 14, 2), word, "addresses in brackets without a port")
        }
        "dns" | "tls" => None,
        _ => {
            Some(word.error(format!("{image} does not forward over `{scheme}://`")).help("use plain DNS, or `tls://`"))
        }
    }
}
