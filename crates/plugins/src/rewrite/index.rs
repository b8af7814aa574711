//! Finds the rules worth trying on a name in one pass over its text, however many rules there are.

use std::cell::RefCell;

use ahash::AHashMap;
use aho_corasick::{AhoCorasick, AhoCorasickKind, BuildError};
use doorstep_wire::Name;
use smallvec::SmallVec;

use super::matcher::Matcher;

/// These frame the searched text. A name's own text is printable, so it holds neither.
const START: char = '\x02';
const END: char = '\x03';

thread_local! {
    static FRAMED: RefCell<String> = const { RefCell::new(String::new()) };
}

pub struct Index {
    /// The rules for one name each.
    exact: AHashMap<Name, SmallVec<[usize; 2]>>,
    /// For each other rule that has one, a text that every name it matches must hold.
    clues: Option<AhoCorasick>,
    rule_of_clue: Vec<usize>,
    /// The rest, in order.
    always: Vec<usize>,
}

impl Index {
    pub fn new<'a>(matchers: impl Iterator<Item = Option<&'a Matcher>>) -> Result<Index, BuildError> {
        let (mut clues, mut rule_of_clue, mut always) = (Vec::new(), Vec::new(), Vec::new());
        let mut exact = AHashMap::<_, SmallVec<_>>::new();
        for (rule, matcher) in matchers.enumerate() {
            let clue = match matcher {
                Some(Matcher::Exact(name)) => {
                    exact.entry(name.clone()).or_default().push(rule);
                    continue;
                }
                Some(Matcher::Prefix(prefix)) => Some(format!("{START}{prefix}")),
                Some(Matcher::Suffix(suffix)) => Some(format!("{suffix}{END}")),
                Some(Matcher::Substring(part)) => Some(part.clone()),
                Some(Matcher::Regex(regex)) => regex.required.iter().max_by_key(|text| text.len()).cloned(),
                None => None,
            };
            match clue {
                Some(clue) => {
                    clues.push(clue);
                    rule_of_clue.push(rule);
                }
                None => always.push(rule),
            }
        }
        // A DFA would be a little quicker, at twenty times the memory.
        let build = || AhoCorasick::builder().kind(Some(AhoCorasickKind::ContiguousNFA)).prefilter(false).build(&clues);
        Ok(Index { exact, clues: (!clues.is_empty()).then(build).transpose()?, rule_of_clue, always })
    }

    /// The rules from `first` on that may match `name`, in order.
    pub fn candidates<'a>(&'a self, name: &Name, first: usize) -> Candidates<'a> {
        let mut found: SmallVec<[usize; 8]> = self.exact.get(name).map_or(&[][..], |rules| rules).into();
        if let Some(clues) = &self.clues {
            FRAMED.with_borrow_mut(|text| {
                text.clear();
                text.push(START);
                name.write_text(text);
                text.push(END);
                found.extend(clues.find_overlapping_iter(text.as_str()).map(|clue| self.rule_of_clue[clue.pattern()]));
            });
        }
        found.retain(|rule| *rule >= first);
        found.sort_unstable_by(|a, b| b.cmp(a));
        found.dedup();
        Candidates { found, always: &self.always[self.always.partition_point(|&rule| rule < first)..] }
    }
}

pub struct Candidates<'a> {
    /// The next one last.
    found: SmallVec<[usize; 8]>,
    always: &'a [usize],
}

impl Iterator for Candidates<'_> {
    type Item = usize;

    fn next(&mut self) -> Option<usize> {
        match self.always.first() {
            Some(rule) if self.found.last().is_none_or(|found| rule < found) => self.always.split_off_first().copied(),
            _ => self.found.pop(),
        }
    }
}
