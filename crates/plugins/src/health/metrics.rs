use doorstep_server::metrics::{Buckets, Counter, Family, Histogram};

static BUCKETS: Buckets =
    Buckets { bounds: &[250_000, 2_500_000, 25_000_000, 250_000_000, 2_500_000_000], units_per_one: 1e9 };

pub static DURATION: Family<Histogram> =
    Family::histogram("coredns_health_request_duration_seconds", "Time that each self check took.", &[], &BUCKETS);
pub static FAILURES: Family<Counter> =
    Family::counter("coredns_health_request_failures_total", "Self checks that timed out.", &[]);
