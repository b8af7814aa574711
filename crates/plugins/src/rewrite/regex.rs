//! A regular expression that is small enough to have thousands of.
//!
//! The `regex` crate keeps several engines and their caches for each pattern: over 30 kB. Names are short and the index
//! has picked the pattern already, so one bounded backtracker does, with one cache for all patterns.

use std::cell::RefCell;

use doorstep_corefile::{Diagnostic, Word};
use regex_automata::nfa::thompson::NFA;
use regex_automata::nfa::thompson::backtrack::{BoundedBacktracker, Cache, Config};
use regex_automata::util::captures::Captures;
use regex_syntax::ParserBuilder;
use regex_syntax::hir::{Hir, HirKind};

use crate::pattern;

/// More than the text of a name whose every byte is escaped.
const MAX_TEXT: usize = 1024;

thread_local! {
    static CACHE: RefCell<Option<Cache>> = const { RefCell::new(None) };
}

pub struct Regex {
    engine: BoundedBacktracker,
    /// Texts that stand in every match.
    pub required: Vec<String>,
}

impl Regex {
    pub fn new(word: &Word) -> Result<Regex, Diagnostic> {
        pattern::build_with(&word.text, Regex::build).map_err(|flaw| pattern::refusal(flaw, word))
    }

    fn build(translated: &str) -> Result<Regex, String> {
        // A name's text is ASCII, and classes of bytes compile far quicker than those of characters.
        let parse = |unicode| {
            let mut parser = ParserBuilder::new().octal(true).unicode(unicode).utf8(unicode).build();
            parser.parse(translated).map_err(|report| report.to_string())
        };
        let hir = parse(false).or_else(|_| parse(true))?;
        let limits = NFA::config().utf8(false).nfa_size_limit(Some(pattern::MAX_COMPILED));
        let nfa = NFA::compiler().configure(limits).build_from_hir(&hir).map_err(|_| pattern::TOO_LARGE)?;
        // One bit for each state at each position, used only as far as a search needs.
        let config = Config::new().visited_capacity(nfa.states().len() * MAX_TEXT / 8);
        let engine = BoundedBacktracker::builder().configure(config).build_from_nfa(nfa).expect("any NFA will do");
        Ok(Regex { engine, required: required_texts(&hir) })
    }

    /// With the whole match, which is group 0.
    pub fn groups(&self) -> usize {
        self.engine.get_nfa().group_info().all_group_len()
    }

    /// The groups of the first match in a name's text.
    pub fn captures(&self, text: &str) -> Option<Captures> {
        CACHE.with_borrow_mut(|cache| {
            let (cache, mut groups) =
                (cache.get_or_insert_with(|| self.engine.create_cache()), self.engine.create_captures());
            cache.reset(&self.engine);
            self.engine.try_captures(cache, text, &mut groups).expect("there is room for the longest name");
            groups.is_match().then_some(groups)
        })
    }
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
            assert!(regex.captures(yes).is_some() && regex.captures(no).is_none(), "{pattern}");
        }
    }

    #[test]
    fn faults_keep_their_cause() {
        assert!(Regex::build("(a").is_err_and(|why| why.contains("unclosed group")));
        assert!(Regex::build("((a{1000}){1000}){1000}").is_err_and(|why| why == pattern::TOO_LARGE));
    }
}
