use doorstep_server::metrics::{Counter, Family};

pub static LOCALHOST: Family<Counter> = Family::counter(
    "coredns_local_localhost_requests_total",
    "Queries for a longer name that begins or ends with localhost.",
    &[],
);
