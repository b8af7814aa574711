//! Braces in unusual places. Each plugin of CoreDNS reads its own words, so each treats them in its own way.

use doorstep_corefile::{Diagnostic, Directive, Span};

use super::Image;
use crate::Version;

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

/// Directives that refuse even an empty block.
const BLOCKLESS: &str = "autopath debug loop minimal multisocket nsid rewrite root whoami";

pub fn empty_block(image: Image, directive: &Directive) -> Option<Diagnostic> {
    let name = directive.name.text.as_str();
    let is_blockless =
        BLOCKLESS.split(' ').any(|listed| listed == name) || name == "prometheus" && image.coredns < Version(1, 14, 3);
    let last = &directive.args.last().unwrap_or(&directive.name).span;
    let text = last.source().text();
    let rest = text[last.range().end..].trim_start_matches([' ', '\t']);
    (is_blockless && directive.options.is_empty() && rest.starts_with('{')).then(|| {
        let brace = Span::new(last.source(), text.len() - rest.len()..text.len() - rest.len() + 1);
        brace.error(format!("{image} refuses a block after `{name}`, even an empty one")).help("remove the braces")
    })
}

/// A `}` on an option's line.
pub fn trailing(image: Image, directive: &Directive) -> Option<Diagnostic> {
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
