//! Single words that a stock image refuses, though Doorstep takes them or passes over them.

use std::net::{IpAddr, SocketAddr};

use doorstep_corefile::{Diagnostic, Directive, Word, parse_duration};

use super::{Image, is_in};

/// A directive, some of its options, what their first argument must be, and the test of that.
type Demand = (&'static str, &'static str, &'static str, fn(&str) -> bool);

const DEMANDS: [Demand; 11] = [
    ("forward", "max_fails max_connect_attempts", "a number below 2^32 without a sign", is_unsigned::<u32>),
    ("forward", "doh_method", "`GET` or `POST`", |text| is_in("GET POST", text)),
    ("forward", "resolver", "an IP address, with brackets only before a port", |text| {
        text.parse::<IpAddr>().is_ok() || text.parse::<SocketAddr>().is_ok()
    }),
    ("kubernetes", "endpoint", "a URL or a host", |text| !text.is_empty() && !text.starts_with("://")),
    ("kubernetes", "startup_timeout", "a time above zero", |text| {
        parse_duration(text).is_none_or(|time| !time.is_zero())
    }),
    ("template", "ederror", "a number without a sign", |text| !text.starts_with('+')),
    ("trace", "every", "a number without a sign", is_unsigned::<u64>),
    ("trace", "client_server", "`true` or `false`", |text| is_in("1 t T true True TRUE 0 f F false False FALSE", text)),
    ("trace", "datadog_analytics_rate", "a number from 0 to 1", |text| {
        text.parse().is_ok_and(|rate| (0.0..=1.0).contains(&rate))
    }),
    ("trace", "zipkin_max_backlog_size zipkin_max_batch_size", "a whole number", |text| text.parse::<i64>().is_ok()),
    ("trace", "zipkin_max_batch_interval", "a duration, such as `5s`", |text| {
        parse_duration(text.trim_start_matches('-')).is_some()
    }),
];

/// Options that may stand only once.
const SINGLE: [(&str, &str); 2] = [("cache", "serve_stale_policy"), ("prometheus", "tls")];

/// The types that Doorstep knows by name, and CoreDNS does not.
const UNNAMED_TYPES: &str = "A6 BRID CLA DOA DSYNC HHIT IPN NSAP NSAPPTR SINK WALLET WKS";

pub fn faults(image: Image, directive: &Directive) -> Vec<Diagnostic> {
    let name = directive.name.text.as_str();
    let options = |list| directive.options.iter().filter(move |option| is_in(list, &option.name.text));
    let mut found = Vec::new();
    for (_, list, wanted, fits) in DEMANDS.into_iter().filter(|(of, ..)| *of == name) {
        let words = options(list).filter_map(|option| option.args.first());
        let misfits = words.filter(|word| !word.has_unset_variable() && !fits(&word.text));
        found.extend(misfits.map(|word| image.refuses(word, "this value", &format!("write {wanted}"))));
    }
    for (_, single) in SINGLE.into_iter().filter(|(of, _)| *of == name) {
        let again = options(single).skip(1);
        found.extend(again.map(|option| image.refuses(&option.name, &format!("a second `{single}`"), "keep one")));
    }
    found
}

fn is_unsigned<T: std::str::FromStr>(text: &str) -> bool {
    !text.starts_with('+') && text.parse::<T>().is_ok()
}

pub fn type_fault(image: Image, word: &Word) -> Option<Diagnostic> {
    let name = word.text.to_ascii_uppercase();
    if name.strip_prefix("TYPE").is_some_and(|number| number.parse::<u16>().is_ok()) {
        return Some(image.refuses(word, "a type by number", "write the type's name"));
    }
    is_in(UNNAMED_TYPES, &name).then(|| image.refuses(word, &format!("the type `{name}`"), "only Doorstep knows it"))
}

/// For a block's key, or the zone of a `forward`.
pub fn zone_fault(image: Image, word: &Word) -> Option<Diagnostic> {
    let text = word.text.split_once("://").map_or(word.text.as_str(), |(_, rest)| rest);
    let (what, help) = match text.rsplit_once(':') {
        _ if word.has_unset_variable() => return None,
        None if text.is_empty() => ("a scheme without a zone", "write `.` for the root zone".into()),
        Some((_, "")) => ("a colon without a port", "remove the colon".into()),
        Some(("", port)) if port.parse::<u16>().is_ok() => ("a port without a zone", format!("write `.{text}`")),
        Some(_) if text.starts_with([':', '0']) && text.contains("::") && text.contains('/') => {
            ("an IPv6 network that starts with zeros", "write its reverse zone, such as `ip6.arpa`".into())
        }
        _ => return None,
    };
    Some(image.refuses(word, what, &help))
}
