use doorstep_server::metrics::{Counter, Family};

pub static SUPPRESSED: Family<Counter> = Family::counter(
    "doorstep_no_aaaa_queries_total",
    "AAAA queries that were answered from the A lookup.",
    &["server", "zone", "view"],
);
