//! A regular expression that is small enough to have thousands of.
//!
//! The `regex` crate keeps several engines and their caches for each pattern: over 30 kB. Names are short and the index
//! has picked the pattern already, so one bounded backtracker does, with one cache for all patterns.

use std::cell::RefCell;
use std::sync::{Arc, OnceLock};

use doorstep_corefile::{Diagnostic, Word};
use doorstep_server::Setup;
use regex_automata::Input;
use regex_automata::nfa::thompson::NFA;
use regex_automata::nfa::thompson::backtrack::{BoundedBacktracker, Cache, Config};
use regex_automata::util::primitives::NonMaxUsize;
use regex_syntax::ParserBuilder;
use regex_syntax::hir::{Hir, HirKind};
use smallvec::{SmallVec, smallvec};

use crate::common::pattern;

/// More than the text of a name whose every byte is escaped.
const MAX_TEXT: usize = 1024;

thread_local! {
    static CACHE: RefCell<Option<Cache>> = const { RefCell::new(None) };
}

pub struct Regex {
    /// In the `regex` crate's syntax.
    translated: Box<str>,
    /// Most rules of a long list never see a name, so it is compiled for the first that the index sends here.
    engine: OnceLock<BoundedBacktracker>,
    /// With the whole match, which is group 0.
    pub groups: usize,
    /// Texts that stand in every match.
    pub required: Vec<String>,
}

/// The groups of a match.
pub struct Groups<'a> {
    text: &'a str,
    /// The start and the end of each.
    bounds: SmallVec<[Option<NonMaxUsize>; 12]>,
}

impl Regex {
    pub fn new(word: &Word, setup: &mut Setup<'_>) -> Result<Arc<Regex>, Diagnostic> {
        setup.reuse(word.text.as_bytes(), |_| {
            pattern::build_with(&word.text, Regex::build).map_err(|flaw| pattern::refusal(flaw, word))
        })
    }

    fn build(translated: &str) -> Result<Regex, String> {
        let hir = parse(translated)?;
        let (mut engine, mut groups) = (OnceLock::new(), hir.properties().explicit_captures_len() + 1);
        // Only a count can make a pattern far larger than its text, which must be refused now, or drop a group.
        if translated.contains('{') {
            let compiled = compile(&hir, Some(pattern::MAX_COMPILED))?;
            (groups, engine) = (compiled.get_nfa().group_info().all_group_len(), compiled.into());
        }
        Ok(Regex { translated: translated.into(), engine, groups, required: required_texts(&hir) })
    }

    /// The first match in a name's text.
    pub fn find<'a>(&self, text: &'a str) -> Option<Groups<'a>> {
        let engine = self.engine.get_or_init(|| {
            parse(&self.translated).and_then(|hir| compile(&hir, None)).expect("it was parsed at setup")
        });
        CACHE.with_borrow_mut(|cache| {
            let cache = cache.get_or_insert_with(|| engine.create_cache());
            cache.reset(engine);
            let mut bounds = smallvec![None; self.groups * 2];
            let found = engine.try_search_slots(cache, &Input::new(text), &mut bounds);
            found.expect("there is room for the longest name").map(|_| Groups { text, bounds })
        })
    }
}

impl<'a> Groups<'a> {
    /// Empty if the group took no part in the match.
    pub fn get(&self, group: usize) -> &'a str {
        match self.bounds[group * 2..] {
            [Some(start), Some(end), ..] => &self.text[start.get()..end.get()],
            _ => "",
        }
    }
}

/// A name's text is ASCII, and classes of bytes compile far quicker than those of characters.
fn parse(translated: &str) -> Result<Hir, String> {
    let parse = |unicode| {
        let mut parser = ParserBuilder::new().octal(true).unicode(unicode).utf8(unicode).build();
        parser.parse(translated).map_err(|report| report.to_string())
    };
    parse(false).or_else(|_| parse(true))
}

fn compile(hir: &Hir, limit: Option<usize>) -> Result<BoundedBacktracker, String> {
    let limits = NFA::config().utf8(false).nfa_size_limit(limit);
    let nfa = NFA::compiler().configure(limits).build_from_hir(hir).map_err(|_| pattern::TOO_LARGE)?;
    // One bit for each state at each position, used only as far as a search needs.
    let config = Config::new().visited_capacity(nfa.states().len() * MAX_TEXT / 8);
    Ok(BoundedBacktracker::builder().configure(config).build_from_nfa(nfa).expect("any NFA will do"))
}

fn required_texts(hir: &Hir) -> Vec<String> {
    match hir.kind() {
        HirKind::Literal(literal) => str::from_utf8(&literal.0).map(str::to_owned).into_iter().collect(),
        HirKind::Capture(group) => required_texts(&group.sub),
        HirKind::Concat(parts) => parts.iter().flat_map(required_texts).collect(),
        _ => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_of_bytes_and_of_characters_both_match_names() {
        for (pattern, yes, no) in
            [(r"^[^.]+\.org\.$", "a-1.org.", "a.b.org."), ("(?i)^A.c", "abc.", "ac."), ("^[aé]b", "ab.", "cb.")]
        {
            let regex = Regex::build(pattern).unwrap();
            assert!(regex.find(yes).is_some() && regex.find(no).is_none(), "{pattern}");
        }
    }

    #[test]
    fn a_group_outside_the_match_is_empty() {
        for pattern in ["(x)?(b+)(c)|(d)", "(x){0}(b{1,3})(c)|(d)"] {
            let regex = Regex::build(pattern).unwrap();
            let groups = regex.find("abbc.").unwrap();
            assert_eq!(Vec::from_iter((0..regex.groups).map(|group| groups.get(group))), ["bbc", "", "bb", "c", ""]);
        }
    }

    #[test]
    fn faults_keep_their_cause() {
        assert!(Regex::build("(a").is_err_and(|why| why.contains("unclosed group")));
        assert!(Regex::build("((a{1000}){1000}){1000}").is_err_and(|why| why == pattern::TOO_LARGE));
    }
}
