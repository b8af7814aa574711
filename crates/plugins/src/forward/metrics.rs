use doorstep_server::metrics::{Counter, Family};

pub static REJECTED: Family<Counter> = Family::counter(
    "coredns_forward_max_concurrent_rejects_total",
    "Queries refused because of `max_concurrent`.",
    &[],
);
