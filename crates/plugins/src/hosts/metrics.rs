use doorstep_server::metrics::{Family, Gauge};

pub static ENTRIES: Family<Gauge> =
    Family::gauge("coredns_hosts_entries", "Forward and reverse records, from the file and inline.", &["hostsfile"]);
pub static RELOAD_TIME: Family<Gauge> =
    Family::gauge("coredns_hosts_reload_timestamp_seconds", "When the hosts file last read had been modified.", &[]);
