use std::time::Duration;

use doorstep_cluster::Monitor;
use doorstep_server::metrics::{Buckets, Counter, Family, Histogram};

/// In milliseconds, from one, doubling.
static PROGRAMMING_BUCKETS: Buckets = Buckets {
    bounds: &[
        1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16_384, 32_768, 65_536, 131_072, 262_144,
        524_288,
    ],
    units_per_one: 1e3,
};

/// In microseconds: the Prometheus client's defaults.
static REQUEST_BUCKETS: Buckets = Buckets {
    bounds: &[5000, 10_000, 25_000, 50_000, 100_000, 250_000, 500_000, 1_000_000, 2_500_000, 5_000_000, 10_000_000],
    units_per_one: 1e6,
};

static PROGRAMMING: Family<Histogram> = Family::histogram(
    "coredns_kubernetes_dns_programming_duration_seconds",
    "Time from a change in the cluster until its EndpointSlice was served.",
    &["service_kind"],
    &PROGRAMMING_BUCKETS,
);
static REQUEST_DURATION: Family<Histogram> = Family::histogram(
    "coredns_kubernetes_rest_client_request_duration_seconds",
    "Time until the API server began to answer a list.",
    &["host", "verb"],
    &REQUEST_BUCKETS,
);
static THROTTLED: Family<Histogram> = Family::histogram(
    "coredns_kubernetes_rest_client_rate_limiter_duration_seconds",
    "Time that a list waited for the rate limit.",
    &["host", "verb"],
    &REQUEST_BUCKETS,
);
static REQUESTS: Family<Counter> = Family::counter(
    "coredns_kubernetes_rest_client_requests_total",
    "Requests to the API server, by their outcome.",
    &["code", "host", "method"],
);

pub struct Metrics;

impl Monitor for Metrics {
    fn requested(&self, host: &str, status: Option<u16>) {
        REQUESTS.with(&[&status.map_or("<error>".to_owned(), |code| code.to_string()), host, "GET"]).inc();
    }

    fn listed(&self, host: &str, throttled: Duration, took: Duration) {
        THROTTLED.with(&[host, "GET"]).observe(throttled.as_micros() as u64);
        REQUEST_DURATION.with(&[host, "GET"]).observe(took.as_micros() as u64);
    }

    fn programmed(&self, headless: bool, delay: Duration) {
        let kind = if headless { "headless_with_selector" } else { "cluster_ip" };
        PROGRAMMING.with(&[kind]).observe(delay.as_micros().div_ceil(1000) as u64);
    }
}
