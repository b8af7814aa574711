//! The lines of a resolv.conf.

use std::str::SplitWhitespace;

use doorstep_corefile::Source;

/// For each line that starts with one of `keywords`, its further words up to any comment.
pub fn values<'a>(file: &'a Source, keywords: &'a [&str]) -> impl Iterator<Item = SplitWhitespace<'a>> {
    file.text().trim_start_matches('\u{feff}').split(['\n', '\r']).filter_map(|line| {
        let mut words = line.split(['#', ';']).next()?.split_whitespace();
        let first = words.next()?;
        keywords.iter().any(|keyword| first.eq_ignore_ascii_case(keyword)).then_some(words)
    })
}
