//! The page of `status`.

use std::io::{self, Write};

use doorstep_server::logging::Printable;

use super::line::{Line, Style};
use super::units::{age, bytes, count, millis, noun, percent};
use crate::protocol::{Block, Health, Reload, Status};

pub fn status(status: &Status) -> Vec<Line> {
    let Status { process, corefile, .. } = status;
    let place = status.pod.as_ref().map(|pod| format!(" in {pod}")).unwrap_or_default();
    let title = format!("Doorstep {}{place} on {}, process {}", process.version, process.host, process.pid);
    let state = if status.serving { "" } else { ", and now stopping or standing by for its successor" };
    let (hash, loaded) = (corefile.sha512.get(..12).unwrap_or_default(), age(corefile.loaded_seconds_ago));
    let (queries, hits, failed) = (count(status.queries), percent(status.hit_ratio), count(status.failed));
    let memory = &process.memory;
    let [resident, used, budget] = [memory.resident_bytes, memory.used_bytes, memory.budget_bytes].map(bytes);
    let mut lines = vec![
        Line::of(Style::Strong, title),
        field("Uptime", age(process.uptime_seconds)).and(Style::Warning, state),
        field("Corefile", format!("{}, SHA-512 {hash}, loaded {loaded} ago", corefile.path)),
        match &status.last_reload {
            None => field("Last reload", "none"),
            Some(Reload { seconds_ago, error: None }) => field("Last reload", format!("{} ago", age(*seconds_ago))),
            Some(Reload { seconds_ago, error: Some(error) }) => {
                field("Last reload", "").and(Style::Bad, format!("failed {} ago: {error}", age(*seconds_ago)))
            }
        },
        field("Queries", format!("{queries}, cache hits {hits}, failed {failed}")),
        field("Memory", format!("{used} of a budget of {budget}, resident {resident}")),
    ];
    lines.extend(memory.shares.iter().map(|share| {
        field(
            "",
            format!(
                "{:>7} of {:>6}  {}",
                bytes(share.used_bytes),
                bytes(share.budget_bytes),
                share.name.replace('_', " ")
            ),
        )
    }));
    lines.extend(status.blocks.iter().flat_map(block));
    lines.extend(status.pod.as_ref().map(|_| Line::default()));
    lines
}

fn block(block: &Block) -> Vec<Line> {
    let view = block.view.as_ref().map(|view| format!(", view {view}")).unwrap_or_default();
    let mut lines = vec![
        Line::default(),
        Line::of(Style::Heading, block.zones.join(" "))
            .and(Style::Plain, format!(" on {}{view}", block.listeners.join(" "))),
        field("  Directives", block.directives.join(" ")),
    ];
    lines.extend(block.not_ready.iter().map(|name| field("  Not ready", "").and(Style::Bad, name)));
    lines.extend(block.cache.iter().map(|cache| {
        let successes = format!("{} {}", cache.successes, noun(cache.successes as u64, "success", "successes"));
        field("  Cache", format!("{successes}, {} {}", cache.denials, noun(cache.denials as u64, "denial", "denials")))
    }));
    lines.extend(block.upstreams.iter().map(|upstream| {
        let (style, word) = health(upstream.health);
        let round_trip = upstream.round_trip_ms.map(|took| format!(", round trip {}", millis(took)));
        field("  Upstream", format!("{} ", upstream.address))
            .and(style, word)
            .and(Style::Plain, round_trip.unwrap_or_default())
    }));
    lines
}

fn field(label: &str, value: impl std::fmt::Display) -> Line {
    Line::of(Style::Faint, format!("{label:14}")).and(Style::Plain, value)
}

pub fn health(health: Health) -> (Style, String) {
    let (style, word) = match health {
        Health::Untried => (Style::Faint, "untried"),
        Health::Up => (Style::Good, "up"),
        Health::Failing => (Style::Warning, "failing"),
        Health::Down => (Style::Bad, "down"),
        Health::Looping => (Style::Bad, "looping"),
    };
    (style, word.to_owned())
}

/// Of control characters, only tabs and line breaks stay as they are.
pub fn write_corefile(out: &mut impl Write, status: &Status, names_pod: bool) -> io::Result<()> {
    if let Some(pod) = status.pod.as_ref().filter(|_| names_pod) {
        writeln!(out, "# {}", Printable(pod))?;
    }
    status.corefile.text.lines().try_for_each(|line| {
        let pieces: Vec<_> = line.split('\t').map(|piece| Printable(piece).to_string()).collect();
        writeln!(out, "{}", pieces.join("\t"))
    })
}
