//! A report as a page of text, or as a screen of a given size.

use super::line::{Line, Style};
use super::panel::{Panel, Row};
use super::status::health;
use super::units::{age, bytes, count, millis, noun, percent};
use crate::protocol::Memory;
use crate::report::{Client, Report};
use crate::traffic::{SLOW, ratio};

const GUTTER: usize = 3;
const LEAST_SCREEN: (usize, usize) = (60, 16);
/// So that the tables of a page line up, unless one has a long name.
const LEAST_PAGE_WIDTH: usize = 72;

/// All tables, one below the other, with every name whole.
pub fn snapshot(report: &Report) -> Vec<Line> {
    let mut lines = summary(report, LEAST_PAGE_WIDTH);
    let [[clients, of_client], [names, failing], [upstreams, slow]] = panels(report, None);
    for panel in [clients, of_client, names, failing, slow, upstreams] {
        lines.push(Line::default());
        lines.extend(panel.render(panel.natural_width().max(LEAST_PAGE_WIDTH), panel.natural_height()));
    }
    lines.extend((!report.findings.is_empty()).then(Line::default));
    lines.extend(findings(report, usize::MAX));
    lines
}

/// Exactly `height` lines, none wider than `width`.
pub fn screen(report: &Report, selected: usize, is_paused: bool, (width, height): (usize, usize)) -> Vec<Line> {
    if width < LEAST_SCREEN.0 || height < LEAST_SCREEN.1 {
        let mut lines = summary(report, width);
        lines.push(Line::of(Style::Faint, format!("The tables need {}x{}. q quits.", LEAST_SCREEN.0, LEAST_SCREEN.1)));
        lines.resize(height, Line::default());
        return lines.into_iter().map(|line| line.fit(width)).collect();
    }
    let (mut lines, mut footer) = (summary(report, width), findings(report, width));
    let keys = Line::of(Style::Faint, "↑↓ choose a client   space pause   q quit");
    footer.push(keys.and(Style::Warning, if is_paused { "   PAUSED" } else { "" }));

    let bands = panels(report, Some(selected));
    let has_gaps = height >= 30;
    let room = height - lines.len() - footer.len() - if has_gaps { bands.len() + 1 } else { 1 };
    let wanted = bands.each_ref().map(|[left, right]| left.natural_height().max(right.natural_height()));
    let left_width = (width - GUTTER) / 2;
    for (index, ([left, right], height)) in bands.iter().zip(share_out(room, wanted)).enumerate() {
        lines.extend((has_gaps || index == 0).then(Line::default));
        let halves = left.render(left_width, height).into_iter().zip(right.render(width - GUTTER - left_width, height));
        lines.extend(halves.map(|(left, right)| left.fit(left_width + GUTTER).then(right)));
    }
    lines.resize(height - footer.len(), Line::default());
    lines.into_iter().chain(footer).map(|line| line.fit(width)).collect()
}

/// Deals lines out in turn to those who want more.
fn share_out<const N: usize>(room: usize, wanted: [usize; N]) -> [usize; N] {
    let mut given = [0; N];
    let turns = (0..room).flat_map(|round| (0..N).filter(move |&index| round < wanted[index]));
    turns.take(room).for_each(|index| given[index] += 1);
    given
}

fn summary(report: &Report, width: usize) -> Vec<Line> {
    let server = report.servers.first().cloned().unwrap_or_default();
    let caches = if report.servers.len() > 1 { format!(" ({} caches)", report.servers.len()) } else { String::new() };
    let span = format!(
        "   up {}   {} {} in {:.0}s{}",
        age(server.uptime_seconds),
        count(report.queries),
        noun(report.queries, "query", "queries"),
        report.seconds,
        if report.sampled { ", sampled" } else { "" }
    );
    let title = Line::of(Style::Strong, format!("Doorstep {} on {}{caches}", server.version, server.host));

    let figure = |line: Line, label, style, value| line.and(Style::Faint, label).and(style, value);
    let share = |queries| percent(ratio(queries, report.queries));
    let mut rates = figure(Line::default(), "Rate    ", Style::Strong, format!("{}/s", count(report.rate)));
    rates = figure(rates, "   cache hits ", Style::Strong, percent(report.hit_ratio));
    rates = figure(rates, "   NXDOMAIN ", Style::Strong, share(report.nxdomain));
    rates =
        figure(rates, "   failed ", if report.failed > 0 { Style::Bad } else { Style::Strong }, share(report.failed));

    let percentiles = report.latency_ms.as_ref().map(|it| [it.p50, it.p90, it.p99].map(millis));
    let labels = ["Latency p50 ", "   p90 ", "   p99 "].into_iter();
    let latency = labels.zip(percentiles.unwrap_or_else(|| ["-"; 3].map(String::from)));
    let latency = latency.fold(Line::default(), |line, (label, value)| figure(line, label, Style::Strong, value));
    let history = figure(Line::default(), "rate ", Style::Accent, sparkline(&report.history, width.saturating_sub(52)));

    let sum = |part: fn(&Memory) -> u64| bytes(report.servers.iter().map(|server| part(&server.memory)).sum());
    let mut memory = figure(Line::default(), "Memory  ", Style::Strong, sum(|memory| memory.used_bytes));
    memory = figure(memory, " of a budget of ", Style::Plain, sum(|memory| memory.budget_bytes));
    memory = figure(memory, "   resident ", Style::Strong, sum(|memory| memory.resident_bytes));
    vec![title.and(Style::Faint, span), rates, latency.fit(47).then(history), memory]
}

/// The rate, a column for each second, the latest on the right.
fn sparkline(history: &[u64], width: usize) -> String {
    let shown = &history[..history.len().min(width)];
    let highest = shown.iter().copied().max().unwrap_or(0).max(1);
    let level = |rate: &u64| [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇'][(rate * 7).div_ceil(highest) as usize];
    shown.iter().rev().map(level).collect()
}

/// In pairs, as a screen shows them side by side.
fn panels(report: &Report, selected: Option<usize>) -> [[Panel; 2]; 3] {
    let plain = |text| (Style::Plain, text);
    let row = |label: &str, figures| Row { label: Line::of(Style::Plain, label), figures, bar: None };
    let with_share = |label: &str, queries, share: f64| Row {
        bar: Some(share),
        ..row(label, vec![plain(count(queries)), plain(percent(Some(share)))])
    };

    let clients = report.clients.iter().map(|client| with_share(&label(client), client.queries, client.share));
    let mut clients = Panel::new(&["CLIENTS", "queries", "share"], clients);
    clients.selected = selected.filter(|_| !report.clients.is_empty());
    let chosen = report.clients.get(selected.unwrap_or(0));
    let of_client =
        chosen.iter().flat_map(|client| &client.names).map(|it| row(&it.name, vec![plain(count(it.queries))]));
    let title = format!("ASKED BY {}", chosen.map_or("THE BUSIEST CLIENT".to_owned(), label));

    let names =
        report.names.iter().map(|it| row(&it.name, vec![plain(count(it.queries)), plain(percent(Some(it.hit_ratio)))]));
    let failing = report.failing.iter().map(|it| {
        let style = if it.rcode == "NXDOMAIN" { Style::Warning } else { Style::Bad };
        row(&it.name, vec![(style, it.rcode.clone()), plain(count(it.queries))])
    });
    let slow = report
        .slow
        .iter()
        .map(|it| row(&it.name, vec![(Style::Warning, millis(it.average_ms)), plain(count(it.queries))]));
    let upstreams = report.upstreams.iter().map(|it| {
        row(&it.address.to_string(), vec![health(it.health), plain(it.round_trip_ms.map_or("-".to_owned(), millis))])
    });
    [
        [clients, Panel::new(&[&title, "queries"], of_client)],
        [Panel::new(&["NAMES", "queries", "hits"], names), Panel::new(&["FAILING", "rcode", "queries"], failing)],
        [
            Panel::new(&["UPSTREAMS", "health", "round trip"], upstreams),
            Panel::new(&[&format!("SLOWER THAN {SLOW:?}"), "average", "queries"], slow),
        ],
    ]
}

fn label(client: &Client) -> String {
    client.pod.clone().unwrap_or_else(|| client.address.to_string())
}

fn findings(report: &Report, width: usize) -> Vec<Line> {
    let lines = report.findings.iter().flat_map(|finding| {
        let what = Line::of(Style::Warning, format!("! {:.0}% of queries {}", finding.share * 100.0, finding.what));
        let example = finding.names.first().map(|example| format!(", as for {}", example.name));
        let example = example.filter(|example| what.width() + example.len() <= width).unwrap_or(".".to_owned());
        [what.and(Style::Warning, example), Line::of(Style::Plain, format!("  {}", finding.remedy))]
    });
    lines.collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::protocol::Snapshot;
    use crate::report::Scope;
    use crate::traffic::{Subject, Topic, Traffic};

    #[test]
    fn a_screen_of_any_size_is_filled_exactly_and_holds_only_text() {
        let topics =
            [Topic::Clients, Topic::ClientNames, Topic::Names, Topic::Failed, Topic::Slow, Topic::SearchMisses];
        let rows =
            topics.into_iter().flat_map(|topic| (1..40).map(move |index| (topic, index))).map(|(topic, index)| {
                let name = "\x1b[2J\n".repeat(index.into());
                (Subject { topic, client: Some([10, 0, 0, index].into()), name, rcode: 2 }, [index.into(); 3])
            });
        let (rows, per_second) = (rows.collect(), (0..60).collect());
        let busy =
            Traffic { rows, per_second, estimated: 900, search_misses: 400, aaaa_empty: 400, ..Traffic::default() };
        for traffic in [busy, Traffic::default()] {
            let snapshot = Snapshot { process: Default::default(), traffic, upstreams: vec![], suppresses_aaaa: false };
            let report =
                Report::new([&snapshot].into_iter(), &Scope { pods: &Default::default(), clients: &[], rows: 50 });
            for size in
                [0, 1, 59, 60, 80, 200].into_iter().flat_map(|width| [0, 1, 16, 24, 30, 70].map(|it| (width, it)))
            {
                let lines = screen(&report, 30, true, size);
                assert!(lines.len() == size.1 && lines.iter().all(|line| line.width() == size.0), "{size:?}");
                assert!(!lines.iter().any(|line| line.render(false).contains(char::is_control)), "{size:?}");
            }
            let shows_choice =
                screen(&report, 30, false, (80, 24)).iter().any(|line| line.render(false).starts_with("> 10.0.0.9 "));
            assert_eq!(shows_choice, !report.clients.is_empty());
        }
    }
}
