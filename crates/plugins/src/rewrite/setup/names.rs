//! The words that match names and make new ones.

use doorstep_corefile::{Diagnostic, Directive, Word};
use doorstep_server::Setup;
use doorstep_wire::Name;

use crate::rewrite::matcher::{Matcher, Replacement, Substitution};
use crate::rewrite::regex::Regex;
use crate::rewrite::rename::{Auto, Rename};
use crate::rewrite::rule::Action;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Exact,
    Prefix,
    Suffix,
    Substring,
    Regex,
}

const KINDS: [(&str, Kind); 5] = [
    ("exact", Kind::Exact),
    ("prefix", Kind::Prefix),
    ("suffix", Kind::Suffix),
    ("substring", Kind::Substring),
    ("regex", Kind::Regex),
];

#[derive(Clone, Copy)]
enum Part {
    Auto,
    Name,
    Value,
}

const PARTS: [(&str, Part); 3] = [("auto", Part::Auto), ("name", Part::Name), ("value", Part::Value)];

/// The kind of match, which may be left out, and the `N` words that follow it.
pub fn split_kind<const N: usize>(line: &Directive) -> Result<(Kind, &[Word; N]), Diagnostic> {
    let (kind, words) = line.between(N, N + 1)?.split_last_chunk().expect("there are at least N");
    Ok((kind.first().map_or(Ok(Kind::Exact), |kind| kind.keyword(&KINDS))?, words))
}

pub fn read_matcher(kind: Kind, word: &Word, setup: &mut Setup<'_>) -> Result<Matcher, Diagnostic> {
    if kind != Kind::Regex && word.text.starts_with("*.") {
        let help = format!("to match the names below, write `suffix {}`", &word.text[1..]);
        setup.report(word.warning("`*` is no wildcard here").help(help));
    }
    Ok(match kind {
        Kind::Exact => Matcher::Exact(name(word, &word.text)?),
        Kind::Prefix => Matcher::Prefix(dotted(word)?),
        Kind::Suffix => Matcher::Suffix(dotted(word)?),
        Kind::Substring => Matcher::Substring(dotted(word)?),
        Kind::Regex => {
            let regex = Regex::new(word, setup)?;
            if regex.required.iter().any(|text| text.contains(char::is_uppercase)) {
                setup.report(word.warning("this never matches, as names are in lower case").help("write it so too"));
            }
            Matcher::Regex(regex)
        }
    })
}

pub fn read_rename(line: &Directive, setup: &mut Setup<'_>) -> Result<Action, Diagnostic> {
    let (kind, from, to, options) = match line.args.as_slice() {
        [from, _, answer, ..] if answer.text == "answer" => {
            let fault = from.error("a rule with `answer` needs a kind of match and two names");
            return Err(fault.help("write it like `name exact FROM TO answer ...`"));
        }
        [kind, from, to, options @ ..] => (kind.keyword(&KINDS)?, from, to, options),
        _ => line.exactly().map(|[from, to]| (Kind::Exact, from, to, [].as_slice()))?,
    };
    let question = read_substitution(kind, from, to, setup)?;
    let mut rename = Rename { question, auto: Auto::Off, owners: Vec::new(), targets: Vec::new() };
    let is_auto = read_answer_options(options, &mut rename, setup)?;
    if is_auto
        && let Substitution { matcher: Matcher::Suffix(from), replacement: Replacement::Text(to) } = &rename.question
    {
        let (matcher, replacement) = (Matcher::Suffix(to.clone()), Replacement::Text(from.clone()));
        rename.auto = Auto::Suffix(Substitution { matcher, replacement });
    } else if is_auto || kind == Kind::Exact {
        rename.auto = Auto::Question;
    }
    if !rename.changes_owners() && from.text != to.text {
        let warning = to.warning("answers will carry the new name, and most resolvers reject them");
        setup.report(warning.help("add `answer auto`"));
    }
    Ok(Action::Name(Box::new(rename)))
}

/// Adds `answer name` and `answer value` to `rename`, and says whether there is an `answer auto`.
fn read_answer_options(mut words: &[Word], rename: &mut Rename, setup: &mut Setup<'_>) -> Result<bool, Diagnostic> {
    if let Some(first) = words.first().filter(|word| word.text != "answer") {
        return Err(first.invalid("`answer`").help("each rule needs a `rewrite` line of its own"));
    }
    let mut auto = None;
    while let Some(mut word) = words.split_off_first() {
        if word.text == "answer" {
            let help = "follow it with `auto`, `name FROM TO` or `value FROM TO`";
            word = words.split_off_first().ok_or_else(|| word.error("`answer` ends the rule").help(help))?;
        }
        let list = match word.choice(&PARTS)? {
            Part::Auto => {
                auto = Some(word);
                continue;
            }
            // CoreDNS's manual also spells it `answer name auto`.
            Part::Name if words.first().is_some_and(|next| next.text == "auto") => continue,
            Part::Name => &mut rename.owners,
            Part::Value => &mut rename.targets,
        };
        let Some([from, to]) = words.split_off(..2) else {
            let fault = word.error(format!("`answer {}` takes 2 arguments", word.text));
            return Err(fault.help("give a regular expression and the name to make of it"));
        };
        list.push(read_substitution(Kind::Regex, from, to, setup)?);
    }
    match auto {
        Some(auto) if !rename.owners.is_empty() => {
            Err(auto.error("`answer auto` and `answer name` exclude each other").help("keep one of them"))
        }
        _ => Ok(auto.is_some()),
    }
}

/// Unlike in other rules, a prefix or substring gets no final dot, and a pattern's letter case does not count.
pub fn read_alias(line: &Directive, setup: &mut Setup<'_>) -> Result<Action, Diagnostic> {
    let (kind, [from, to]) = split_kind(line)?;
    let plain = |matcher: fn(String) -> Matcher| -> Result<_, Diagnostic> {
        Ok(Substitution { matcher: matcher(fragment(from)?), replacement: Replacement::Text(fragment(to)?) })
    };
    Ok(Action::Alias(Box::new(match kind {
        Kind::Prefix => plain(Matcher::Prefix)?,
        Kind::Substring => plain(Matcher::Substring)?,
        Kind::Regex => {
            read_substitution(kind, &Word { text: format!("(?i){}", from.text), ..from.clone() }, to, setup)?
        }
        Kind::Exact | Kind::Suffix => read_substitution(kind, from, to, setup)?,
    })))
}

fn read_substitution(kind: Kind, from: &Word, to: &Word, setup: &mut Setup<'_>) -> Result<Substitution, Diagnostic> {
    // An empty suffix is the root, so that a rule can add a suffix or strip one.
    let root =
        |word: &Word| (kind == Kind::Suffix && word.text.is_empty()).then(|| Word { text: ".".into(), ..word.clone() });
    let (from_root, to_root) = (root(from), root(to));
    let (from, to) = (from_root.as_ref().unwrap_or(from), to_root.as_ref().unwrap_or(to));
    let matcher = read_matcher(kind, from, setup)?;
    let replacement = match &matcher {
        Matcher::Regex(regex) => read_groups(to, regex.groups)?,
        _ if to.text.contains('}')
            && let Err(fault) = read_groups(to, 0) =>
        {
            return Err(fault);
        }
        Matcher::Exact(_) => Replacement::Name(name(to, &to.text)?),
        _ => Replacement::Text(dotted(to)?),
    };
    Ok(Substitution { matcher, replacement })
}

/// Splits `word` at each `{N}`. There are `groups` of them, with the whole match as number 0.
fn read_groups(word: &Word, groups: usize) -> Result<Replacement, Diagnostic> {
    fragment(word)?;
    let mut pieces = Vec::new();
    for part in word.text.split_inclusive('}') {
        let group = part.strip_suffix('}').and_then(|part| part.rsplit_once('{'));
        pieces.push(match group.and_then(|(text, number)| Some((text, number.parse().ok()?))) {
            Some((text, number)) if number < groups => (text.to_owned(), Some(number)),
            Some((_, number)) => {
                let fault = word.error(format!("there is no group {number} to put here"));
                return Err(fault.help("`{N}` stands for the Nth pair of parentheses of a `regex` match"));
            }
            None => (part.to_owned(), None),
        });
    }
    Ok(Replacement::Groups(pieces))
}

fn name(word: &Word, text: &str) -> Result<Name, Diagnostic> {
    text.parse().map_err(|why| {
        word.error(format!("`{}` makes no name: {why}", word.text)).help("write it like `web.example.org`")
    })
}

/// Text that can be part of a name, in lower case.
fn fragment(word: &Word) -> Result<String, Diagnostic> {
    if word.text != "." {
        name(word, word.text.strip_prefix('.').unwrap_or(&word.text))?;
    }
    Ok(word.text.to_ascii_lowercase())
}

/// As in CoreDNS, even a prefix gets a final dot, and so ends where a label does.
fn dotted(word: &Word) -> Result<String, Diagnostic> {
    fragment(word).map(|text| if text.ends_with('.') { text } else { text + "." })
}
