//! A `}` on an option's line. Each option of CoreDNS reads its own words, so each treats that brace in its own way.

use doorstep_corefile::{Diagnostic, Directive};

use super::Image;

/// Options that stop reading before the brace, or take no harm from it.
const UNHARMED: [(&str, &str); 8] = [
    ("dns64", "prefix translate_all allow_ipv4"),
    ("errors", "stacktrace"),
    ("file", "reload"),
    (
        "forward",
        "max_fails tls_servername expire policy max_concurrent max_connect_attempts max_age max_idle_conns \
         read_timeout doh_method source_address",
    ),
    ("hosts", "no_reverse ttl"),
    ("k8s_external", "apex ttl headless"),
    ("kubernetes", "ttl ignore startup_timeout"),
    ("template", "rcode"),
];

/// Options that load with the brace as one more zone, pattern or record. All others are refused.
const MISLED: &str = "fallthrough disable namespaces match answer authority additional";

pub fn fault(image: Image, directive: &Directive) -> Option<Diagnostic> {
    let option = directive.options.last()?;
    let brace = option.trailing_brace()?;
    let (name, word) = (directive.name.text.as_str(), option.name.text.as_str());
    let is_in = |list: &str| list.split(' ').any(|listed| listed == word);
    if UNHARMED.iter().any(|(of, options)| *of == name && is_in(options)) {
        return None;
    }
    let loads = match name {
        "rewrite" => true,
        "hosts" => word != "reload",
        "forward" => word == "except",
        "template" if word == "ederror" => option.args.len() == 1,
        _ => is_in(MISLED),
    };
    let message = format!("{image} takes this `}}` for an argument of `{word}`");
    let fault = if loads { brace.warning(message) } else { brace.error(message) };
    Some(fault.help("move it to a line of its own"))
}
