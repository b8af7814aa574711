//! The `rewrite` rules that a stock image refuses, though Doorstep takes them.

use doorstep_corefile::{Diagnostic, Directive, Word};
use doorstep_plugins::pattern;

use super::Image;
use super::values::type_fault;
use crate::Version as V;

pub fn fault(image: Image, directive: &Directive) -> Option<Diagnostic> {
    if let ([_, _, ..], [line, ..]) = (&directive.args[..], &directive.options[..]) {
        let help = "put all of the rule in the block, as in `rewrite stop {`, or all of it on one line";
        return Some(image.refuses(&line.name, "a block after a rule's first words", help));
    }
    let in_block = directive.options.iter().flat_map(|line| [&line.name].into_iter().chain(&line.args));
    let words: Vec<_> =
        directive.args.iter().chain(in_block).skip_while(|word| is(word, "stop") || is(word, "continue")).collect();
    if let Some(signed) = numbers(&words).iter().find(|word| word.text.contains('+')) {
        return Some(image.refuses(signed, "a number with a sign", "remove the `+`"));
    }
    match words[..] {
        [field, ..] if is(field, "cname") => image.since(V(1, 11, 0), field, "`rewrite cname`"),
        [field, ..] if is(field, "rcode") => image.since(V(1, 11, 3), field, "`rewrite rcode`"),
        [field, _, action, ..] if is(field, "edns0") && is(action, "unset") => {
            image.since(V(1, 12, 3), action, "`unset`")
        }
        [field, .., last] if is(field, "edns0") && is(last, "revert") => image.since(V(1, 11, 4), last, "`revert`"),
        [field, from, to] if is(field, "type") => type_fault(image, from).or_else(|| type_fault(image, to)),
        [field, _, to] if is(field, "name") => exact_fault(image, to),
        [field, kind, from, to, ref answers @ ..] if is(field, "name") => {
            let of_question = match kind.text.to_ascii_lowercase().as_str() {
                "exact" => exact_fault(image, to),
                "regex" => group_fault(image, from, to),
                _ => None,
            };
            of_question.or_else(|| answer_fault(image, answers))
        }
        _ => None,
    }
}

/// The words of a rule that can be numbers.
fn numbers<'a>(rule: &'a [&'a Word]) -> &'a [&'a Word] {
    let range = match rule {
        [field, _, _, ..] if is(field, "ttl") => rule.len() - 1..rule.len(),
        [field, _, _, _, ..] if is(field, "rcode") => rule.len() - 2..rule.len(),
        [field, option, ..] if is(field, "edns0") => 3..if is(option, "subnet") { 5 } else { 4 },
        _ => 0..0,
    };
    rule.get(range).unwrap_or_default()
}

fn is(word: &Word, text: &str) -> bool {
    word.text.eq_ignore_ascii_case(text)
}

/// CoreDNS compiles the new name of an exact rule as a pattern.
fn exact_fault(image: Image, to: &Word) -> Option<Diagnostic> {
    let is_refused = to.text.contains(['*', '+', '?', '(', ')', '[']) && pattern::compile(to, &to.text).is_err();
    is_refused.then(|| image.refuses(to, "a new name that is no valid pattern too", "write a plain name"))
}

/// CoreDNS counts the different `{N}`, the whole match among them, against the pattern's groups.
fn group_fault(image: Image, from: &Word, to: &Word) -> Option<Diagnostic> {
    if !to.text.contains("{0}") {
        return None;
    }
    let groups = pattern::compile(from, &from.text).ok()?.captures_len();
    let uses_all = (1..groups).all(|group| to.text.contains(&format!("{{{group}}}")));
    uses_all.then(|| image.refuses(to, "`{0}` beside all of a pattern's groups", "put the whole pattern in `( )`"))
}

fn answer_fault(image: Image, words: &[&Word]) -> Option<Diagnostic> {
    (0..words.len()).find_map(|at| match words[at..] {
        [part, auto, ..] if part.text == "name" && auto.text == "auto" => {
            Some(image.refuses(auto, "`answer name auto`", "write `answer auto`"))
        }
        [part, from, to, ..] if part.text == "name" || part.text == "value" => group_fault(image, from, to),
        _ => None,
    })
}
