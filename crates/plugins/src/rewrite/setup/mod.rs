//! A rule is one list of words, whether on one line or spread over a `{ }` block.

mod edns;
mod names;

use std::ops::RangeInclusive;

use doorstep_corefile::{Diagnostic, Directive, Word};
use doorstep_server::Setup;
use doorstep_wire::{Class, Rcode, Rtype};

use super::rule::{Action, Rule};
use crate::common::records::CLASSES;

type Reader = fn(&Directive, &mut Setup<'_>) -> Result<Action, Diagnostic>;

const FIELDS: [(&str, Reader); 7] = [
    ("name", names::read_rename),
    ("type", read_type),
    ("class", read_class),
    ("ttl", read_ttl),
    ("rcode", read_rcode),
    ("cname", names::read_alias),
    ("edns0", edns::read),
];

/// RFC 2181, section 8.
const MAX_TTL: u32 = i32::MAX as u32;

pub fn read(directives: &[Directive], setup: &mut Setup<'_>) -> Vec<Rule> {
    let rules: Vec<Rule> = setup.each(directives, read_rule).into_iter().flatten().collect();
    let takes_all = |rule: &Rule| match &rule.action {
        Action::Edns(edit) => edit.is_unconditional(),
        other => matches!(other, Action::Alias(_)),
    };
    if let Some([last, unreached]) = rules.windows(2).find(|pair| pair[0].stops && takes_all(&pair[0])) {
        let warning = unreached.span.warning(format!("the rule at {} stops every query before this one", last.span));
        setup.report(warning.help("write that one as `rewrite continue`").mentions(&last.span));
    }
    rules
}

fn read_rule(setup: &mut Setup<'_>, directive: &Directive) -> Result<Option<Rule>, Diagnostic> {
    let mut words = directive.args.clone();
    for line in &directive.options {
        line.no_options()?;
        words.extend([&line.name].into_iter().chain(&line.args).cloned());
    }
    if words.iter().any(|word| setup.is_placeholder(word)) {
        return Ok(None);
    }
    let mode = words.first().and_then(|word| word.find_keyword(&[("stop", true), ("continue", false)]));
    let mut words = words.into_iter().skip(mode.is_some().into());
    let Some(field) = words.next() else {
        return Err(directive.name.error("`rewrite` has no rule").help("write one, such as `name old.test new.test`"));
    };
    if field.text == "answer" {
        return Err(field.error("`answer` is no rule of its own").help("put it at the end of a `name` rule"));
    }
    let read = field.keyword(&FIELDS)?;
    let action = read(&Directive { name: field, args: words.collect(), options: Vec::new() }, setup)?;
    Ok(Some(Rule { span: directive.name.span.clone(), stops: mode.unwrap_or(true), action }))
}

fn read_type(line: &Directive, _: &mut Setup<'_>) -> Result<Action, Diagnostic> {
    let read = |word: &Word| {
        word.text.parse::<Rtype>().map_err(|_| word.invalid("a type").help("write it like `AAAA` or `TYPE65`"))
    };
    let [from, to] = line.exactly()?;
    Ok(Action::Type { from: read(from)?, to: read(to)? })
}

fn read_class(line: &Directive, setup: &mut Setup<'_>) -> Result<Action, Diagnostic> {
    let [from, to] = line.exactly()?;
    let (from, to) = (from.keyword(&CLASSES)?, to.keyword(&CLASSES)?);
    setup.block.any_class |= from != Class::IN;
    Ok(Action::Class { from, to })
}

fn read_ttl(line: &Directive, setup: &mut Setup<'_>) -> Result<Action, Diagnostic> {
    let (kind, [names, ttl]) = names::split_kind(line)?;
    let help = format!("write it like `30`, `30-300`, `-300` or `30-`, with seconds up to {MAX_TTL}");
    let range = parse_range(&ttl.text).ok_or_else(|| ttl.invalid("a TTL or a range of them").help(help))?;
    Ok(Action::Ttl(names::read_matcher(kind, names, setup)?, range))
}

fn parse_range(text: &str) -> Option<RangeInclusive<u32>> {
    let (least, most) = text.split_once('-').unwrap_or((text, text));
    let bound = |text: &str, open| if text.is_empty() { Some(open) } else { text.parse().ok() };
    let range = bound(least, 0)?..=bound(most, MAX_TTL)?;
    (least.len() + most.len() > 0 && !range.is_empty() && *range.end() <= MAX_TTL).then_some(range)
}

fn read_rcode(line: &Directive, setup: &mut Setup<'_>) -> Result<Action, Diagnostic> {
    let read = |word: &Word| {
        let rcode = word.text.parse().ok().or_else(|| word.integer(0..=23).ok().map(Rcode));
        let help = "write a name such as `NXDOMAIN`, or a number up to 23";
        rcode.ok_or_else(|| word.invalid("an rcode").help(help).suggest(&word.text, Rcode::names()))
    };
    let (kind, [names, from, to]) = names::split_kind(line)?;
    Ok(Action::Rcode { names: names::read_matcher(kind, names, setup)?, from: read(from)?, to: read(to)? })
}
