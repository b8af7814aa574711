//! `{$NAME}` and `{%NAME%}`.

use crate::report::Report;
use crate::{Environment, Word, limits};

/// Replaces variables, and as CoreDNS does, those in their values too. A value is never split into several words.
pub(crate) fn expand(mut word: Word, environment: &dyn Environment, report: &mut Report) -> Word {
    if !word.text.as_bytes().contains(&b'{') {
        return word;
    }
    for depth in 0..=limits::VARIABLE_DEPTH {
        let windows = replace(&mut word, ("{%", "%}"), environment, report);
        let unix = replace(&mut word, ("{$", "}"), environment, report);
        if windows || unix {
            continue;
        }
        if depth > 0 && matches!(word.text.as_str(), "{" | "}") {
            report.add(word.error("a variable cannot stand for a brace").help("write the brace itself"));
        }
        return word;
    }
    let message = format!("variables are nested more than {} deep", limits::VARIABLE_DEPTH);
    report.stop(word.error(message).help("look for a variable whose value names itself"));
    word
}

/// One pass for one spelling. Returns whether it found a variable.
fn replace(word: &mut Word, (open, close): (&str, &str), environment: &dyn Environment, report: &mut Report) -> bool {
    let mut replaced = String::new();
    let mut rest = word.text.as_str();
    while !report.stopped()
        && let Some((before, reference)) = rest.split_once(open)
        && let Some((name, after)) = reference.split_once(close)
        && !name.is_empty()
    {
        replaced.push_str(before);
        match environment.variable(name) {
            Some(value) => {
                report.count_bytes(value.len(), &word.span);
                replaced.push_str(&value);
            }
            None => word.span.has_unset_variable = true,
        }
        rest = after;
    }
    let found = rest.len() < word.text.len();
    if found {
        word.text = replaced + rest;
    }
    found
}
