//! The lines of `tail` and of `cache`.

use doorstep_wire::Name;

use super::line::{Line, Style};
use super::units::{millis, noun};
use crate::protocol::{Query, Stored};

/// Longer names push their own line out, and not all the others.
const NAME_COLUMN: usize = 60;
const SHOWN_RECORDS: usize = 4;

/// `client_width` grows to the longest client so far, so that the columns settle.
pub fn query(query: &Query, client_width: &mut usize) -> Line {
    let time = (query.time * 1000.0).round() as u64 % 86_400_000;
    let time = format!("{:02}:{:02}:{:02}.{:03}", time / 3_600_000, time / 60_000 % 60, time / 1000 % 60, time % 1000);
    let client = query.pod.clone().unwrap_or_else(|| query.client.to_string());
    *client_width = client.len().max(*client_width);
    let answerer = query.answered_by.as_deref().unwrap_or("-");
    let answerer = query.upstream.map_or(answerer.to_owned(), |upstream| upstream.to_string());
    Line::of(Style::Faint, time)
        .and(Style::Accent, format!("  {client:client_width$}"))
        .and(Style::Faint, format!("  {}", query.transport))
        .then(verdict(query.rcode.as_deref().unwrap_or("dropped"), query.answers > 0))
        .and(Style::Plain, format!("  {:>6}  {answerer:17}  {:5} ", millis(query.duration_ms), query.rtype))
        .and(Style::Strong, &query.name)
        .and(Style::Bad, query.error.as_ref().map(|error| format!("  {error}")).unwrap_or_default())
}

pub fn stored(stored: &Stored, name_width: usize) -> Line {
    let ttl = if stored.ttl == 0 { "stale".to_owned() } else { format!("{}s", stored.ttl) };
    let (shown, hidden) = stored.data.split_at(stored.data.len().min(SHOWN_RECORDS));
    Line::of(Style::Strong, format!("{:1$}", stored.name, name_width.min(NAME_COLUMN)))
        .and(Style::Plain, format!("  {:5} {ttl:>6}", stored.rtype))
        .then(verdict(&stored.rcode, !stored.data.is_empty()))
        .and(Style::Plain, format!("  {}", shown.join(" ")))
        .and(Style::Faint, if hidden.is_empty() { String::new() } else { format!(" and {} more", hidden.len()) })
}

pub fn flushed(name: &Name, count: u64) -> Line {
    Line::of(Style::Plain, format!("Flushed {count} {}{}.", noun(count, "answer", "answers"), at_and_below(name)))
}

/// Nothing for the root, which stands for all names.
pub fn at_and_below(name: &Name) -> String {
    let text = name.to_string();
    if name.is_root() { String::new() } else { format!(" at or below {}", &text[..text.len() - 1]) }
}

fn verdict(rcode: &str, has_records: bool) -> Line {
    let (style, word) = match rcode {
        "NOERROR" if has_records => (Style::Good, rcode),
        "NOERROR" => (Style::Plain, "NODATA"),
        "NXDOMAIN" => (Style::Warning, rcode),
        _ => (Style::Bad, rcode),
    };
    Line::of(style, format!("  {word:8}"))
}
