use doorstep_server::metrics::{Counter, Family};

pub static TRANSLATED: Family<Counter> =
    Family::counter("coredns_dns64_requests_translated_total", "AAAA queries answered from A records.", &["server"]);
