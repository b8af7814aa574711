use doorstep_server::metrics::{Counter, Family, Gauge, Histogram, SECONDS};

pub static DURATION: Family<Histogram> = Family::histogram(
    "coredns_proxy_request_duration_seconds",
    "Time that an upstream took to answer.",
    &["proxy_name", "to", "rcode"],
    &SECONDS,
);
pub static CHECK_FAILURES: Family<Counter> =
    Family::counter("coredns_proxy_healthcheck_failures_total", "Health checks that failed.", &["proxy_name", "to"]);
pub static PATH_HITS: Family<Counter> = Family::counter(
    "coredns_proxy_conn_cache_hits_total",
    "Queries sent on an open socket.",
    &["proxy_name", "to", "proto"],
);
pub static PATH_MISSES: Family<Counter> = Family::counter(
    "coredns_proxy_conn_cache_misses_total",
    "Queries that needed a new socket.",
    &["proxy_name", "to", "proto"],
);
pub static ALL_DOWN: Family<Counter> =
    Family::counter("coredns_forward_healthcheck_broken_total", "Queries that found every upstream down.", &[]);

pub static RESENT: Family<Counter> = Family::counter(
    "doorstep_upstream_resent_total",
    "Queries sent again, by the upstream that got the copy.",
    &["to"],
);
pub static STRAYS: Family<Counter> =
    Family::counter("doorstep_upstream_stray_replies_total", "Replies ignored as malformed or unasked for.", &["to"]);
pub static SHARED: Family<Counter> =
    Family::counter("doorstep_upstream_shared_total", "Queries that joined an identical one's exchange.", &[]);
pub static LOOP: Family<Gauge> = Family::gauge(
    "doorstep_upstream_loop",
    "1 while an upstream is left out because it sends queries back here.",
    &["to", "zone"],
);
