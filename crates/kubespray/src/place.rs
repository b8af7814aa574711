//! Finds where the user wrote a part of a value.

use std::ops::Range;

use doorstep_corefile::Span;

/// The place of `value[part]` inside `written`, the source text that `value` comes from.
///
/// Quoting, indentation and Jinja lie between the two, so this looks for the same text: the whole line, then the part,
/// then the line's first word. Failing all, it gives the first line of `written`.
pub fn locate(written: &Span, value: &str, part: Range<usize>) -> Span {
    let start = value.floor_char_boundary(part.start);
    let line_start = value[..start].rfind('\n').map_or(0, |at| at + 1);
    let line = value[line_start..].lines().next().unwrap_or("").trim_end();
    let line_end = line_start + line.len();
    let line = (line_end - line.trim_start().len())..line_end;
    let part = start..value.ceil_char_boundary(part.end).min(line.end).max(start);
    let first_word = line.start..line.start + value[line.clone()].split_whitespace().next().map_or(0, str::len);

    let find = |needle: &Range<usize>| counterpart(written.text(), value, needle);
    let found = find(&line)
        .filter(|_| line.start <= part.start)
        .map(|at| (at + part.start - line.start, part.len()))
        .or_else(|| find(&part).map(|at| (at, part.len())))
        .or_else(|| find(&first_word).map(|at| (at, first_word.len())));
    let (at, length) = found.unwrap_or((0, written.text().lines().next().map_or(0, str::len)));
    let at = written.range().start + at;
    Span::new(written.source(), at..at + length)
}

/// The occurrence in `source` that has the same rank as `needle` has in `value`, or the only one.
fn counterpart(source: &str, value: &str, needle: &Range<usize>) -> Option<usize> {
    let text = Some(&value[needle.clone()]).filter(|text| !text.is_empty())?;
    let found: Vec<usize> = source.match_indices(text).map(|(at, _)| at).collect();
    if let [only] = found[..] {
        return Some(only);
    }
    let rank = value[..needle.start].matches(text).count();
    found.get(rank).copied().filter(|_| found.len() == value.matches(text).count())
}
