//! `$GENERATE START-STOP[/STEP] RECORD`, in which `$` and `${OFFSET,WIDTH,BASE}` stand for a counter.

use crate::common::records::{Fault, Token};

/// As in CoreDNS.
const MAX_STEPS: u32 = 65_535;

/// The text of each record.
pub fn lines(range: &Token<'_>, record: &[Token<'_>]) -> Result<impl Iterator<Item = Option<String>> + use<>, Fault> {
    let counters = || {
        let (bounds, step) = range.text.split_once('/').unwrap_or((range.text, "1"));
        let (start, stop) = bounds.split_once('-')?;
        let [start, stop, step] = [start.parse::<u32>().ok()?, stop.parse().ok()?, step.parse().ok()?];
        (stop.checked_sub(start)?.checked_div(step)? <= MAX_STEPS).then(|| (start..=stop).step_by(step as usize))
    };
    let counters =
        counters().ok_or_else(|| range.fault(format!("expected a range like `1-254` of up to {MAX_STEPS} steps")))?;
    let written = |token: &Token<'_>| if token.quoted { format!("\"{}\"", token.text) } else { token.text.to_owned() };
    let pattern = record.iter().map(written).collect::<Vec<_>>().join(" ");
    Ok(counters.map(move |counter| substitute(&pattern, counter.into())))
}

/// `None` if a modifier is bad.
fn substitute(pattern: &str, counter: i64) -> Option<String> {
    let (mut out, mut rest) = (String::new(), pattern);
    while let Some((before, after)) = rest.split_once('$') {
        out.push_str(before);
        rest = after;
        if before.ends_with('\\') {
            out.push('$');
        } else if let Some(after) = after.strip_prefix('$') {
            out.push('$');
            rest = after;
        } else if let Some(after) = after.strip_prefix('{') {
            let modifier;
            (modifier, rest) = after.split_once('}')?;
            out.push_str(&modified(modifier, counter)?);
        } else {
            out.push_str(&counter.to_string());
        }
    }
    Some(out + rest)
}

fn modified(modifier: &str, counter: i64) -> Option<String> {
    let mut parts = modifier.splitn(3, ',');
    let number = u32::try_from(counter.checked_add(parts.next()?.parse().ok()?)?).ok()?;
    let width = usize::from(parts.next().unwrap_or("0").parse::<u8>().ok()?);
    match parts.next().unwrap_or("d") {
        "d" => Some(format!("{number:0width$}")),
        "o" => Some(format!("{number:0width$o}")),
        "x" => Some(format!("{number:0width$x}")),
        "X" => Some(format!("{number:0width$X}")),
        _ => None,
    }
}
