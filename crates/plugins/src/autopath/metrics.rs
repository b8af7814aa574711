use doorstep_server::metrics::{Counter, Family};

pub static SUCCESSES: Family<Counter> =
    Family::counter("coredns_autopath_success_total", "Queries answered by a walk of the search path.", &["server"]);
