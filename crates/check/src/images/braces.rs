//! Braces in unusual places. Each plugin of CoreDNS reads its own words, so each treats them in its own way.

use doorstep_corefile::{Diagnostic, Directive, Span};
use doorstep_plugins::joined;

use super::{Image, is_in};
use crate::Version;

/// Options that read a `}` on their line as an argument, and take no harm from it.
const UNHARMED: [(&str, &str); 4] =
    [("file", "reload"), ("hosts", "ttl"), ("k8s_external", "apex ttl"), ("kubernetes", "ttl ignore startup_timeout")];

/// Options that load with the brace as one more zone, pattern or record. All others are refused.
const MISLED: &str = "fallthrough disable namespaces match answer authority additional";

/// Directives that refuse even an empty block.
const BLOCKLESS: &str = "autopath debug loop minimal multisocket nsid root whoami";

/// `later` are the lines that follow `directive` in its server block.
pub fn fault(image: Image, directive: &Directive, later: &[Directive]) -> Option<Diagnostic> {
    nested_block(image, directive).or_else(|| trailing(image, directive, later)).or_else(|| odd_block(image, directive))
}

/// The `{` that ends a line's words, and the rest of that line.
fn opening(line: &Directive) -> Option<(Span, &str)> {
    let last = &line.args.last().unwrap_or(&line.name).span;
    let rest = last.source().text()[last.range().end..].trim_start_matches([' ', '\t']);
    let after = rest.strip_prefix('{')?.split(['\n', '#']).next()?;
    Some((last.source().span_of(&rest[..1]), after.trim()))
}

fn nested_block(image: Image, directive: &Directive) -> Option<Diagnostic> {
    let mut options = directive.options.iter().filter(|_| Image::is_plugin(&directive.name.text));
    let (brace, _) = options.find_map(opening)?;
    Some(
        brace.error(format!("{image} takes no block after an option, not even an empty one")).help("remove the braces"),
    )
}

/// A block where the plugin expects none.
fn odd_block(image: Image, directive: &Directive) -> Option<Diagnostic> {
    let (name, (brace, after)) = (directive.name.text.as_str(), opening(directive)?);
    let (is_empty, count) = (directive.options.is_empty(), directive.args.len());
    let is_refused = match name {
        // These take each line of the block for one more line of their own.
        "cancel" => !after.is_empty(),
        "dns64" if count > 0 => {
            !after.is_empty() || directive.options.iter().any(|option| option.trailing_brace().is_some())
        }
        "prometheus" => is_empty && image.coredns < Version(1, 14, 3),
        "rewrite" => is_empty,
        _ => is_empty && is_in(BLOCKLESS, name),
    };
    let help = if is_empty { "remove the braces" } else { "move the argument into the block" };
    is_refused.then(|| brace.error(format!("{image} refuses this block after `{name}`")).help(help))
}

/// A `}` on an option's line.
fn trailing(image: Image, directive: &Directive, later: &[Directive]) -> Option<Diagnostic> {
    let option = directive.options.last()?;
    let brace = option.trailing_brace()?;
    let (name, word) = (directive.name.text.as_str(), option.name.text.as_str());
    if name == "rewrite" || joined::count(directive, option).is_some() {
        return None;
    }
    let is_unharmed = match name {
        "acl" => option.args.last().is_some_and(|last| last.text == "*"),
        "cache" => is_in("success denial", word) && option.args.len() == 3,
        _ => UNHARMED.iter().any(|(of, options)| *of == name && is_in(options, word)),
    };
    let loads = match name {
        "hosts" => word != "reload",
        "forward" => word == "except",
        "template" if word == "ederror" => option.args.len() == 1,
        _ => is_in(MISLED, word),
    };
    let message = format!("{image} takes this `}}` for an argument of `{word}`");
    let fault = match later.iter().find(|line| line.name.text == name) {
        Some(Directive { name: next, .. }) => {
            brace.error(format!("{message}, and so the `{name}` at {} for an option", next.span)).mentions(&next.span)
        }
        None if is_unharmed => return None,
        None if loads => brace.warning(message),
        None => brace.error(message),
    };
    Some(fault.help("move it to a line of its own"))
}
