use std::sync::OnceLock;

use doorstep_server::metrics::{Counter, Family};

use super::fields::Matched;

static MATCHES: Family<Counter> = Family::counter(
    "coredns_template_matches_total",
    "Queries that a template took.",
    &["server", "zone", "view", "class", "type"],
);
pub static TEMPLATE_FAILURES: Family<Counter> = Family::counter(
    "coredns_template_template_failures_total",
    "Templates that could not be rendered.",
    FAILURE_LABELS,
);
pub static RECORD_FAILURES: Family<Counter> =
    Family::counter("coredns_template_rr_failures_total", "Templates whose text was no record.", FAILURE_LABELS);

const FAILURE_LABELS: &[&str] = &["server", "zone", "view", "class", "type", "section", "template"];

pub fn series(family: &Family<Counter>, matched: &Matched<'_>, more: &[&str]) -> Counter {
    let (route, (class, rtype)) = (matched.link.route(), matched.class_and_type());
    family.with(&[&[&*route.server, &matched.zone.to_string(), route.view(), class, rtype], more].concat())
}

type ClassAndType = (&'static str, &'static str);

/// One zone's counters of matches, by class and type. The list only grows, so it needs no lock, and only by known names.
#[derive(Default)]
pub struct Matches(OnceLock<Box<(ClassAndType, Counter, Matches)>>);

impl Matches {
    pub fn count(&self, matched: &Matched<'_>) {
        let (labels, mut list) = (matched.class_and_type(), self);
        loop {
            let make = || Box::new((labels, series(&MATCHES, matched, &[]), Matches::default()));
            let (known, counter, rest) = &**list.0.get_or_init(make);
            if *known == labels {
                return counter.inc();
            }
            list = rest;
        }
    }
}
