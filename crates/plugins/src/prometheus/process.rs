//! The metrics of the process itself, under the names that Prometheus's clients give them.

use std::fs;
use std::time::{Duration, SystemTime};

use doorstep_server::budget::{SHARES, Share};
use doorstep_server::metrics::Text;
use rustix::process::{Resource, getrlimit};
use rustix::time::{ClockId, clock_gettime};

pub fn write(text: &mut Text) {
    text.family("coredns_build_info", "gauge", "Doorstep's version.");
    let version = [("version", env!("CARGO_PKG_VERSION")), ("revision", "doorstep"), ("goversion", "")];
    text.sample("coredns_build_info", &version, 1);

    write_budget(text, "doorstep_memory_budget_bytes", "Each share of the memory budget.", Share::limit);
    write_budget(text, "doorstep_memory_used_bytes", "How much of each share is in use.", Share::used);
    write_usage(text);
}

fn write_budget(text: &mut Text, name: &str, help: &str, bytes: fn(&Share) -> usize) {
    text.family(name, "gauge", help);
    SHARES.iter().for_each(|share| text.sample(name, &[("share", share.name)], bytes(share)));
}

fn write_usage(text: &mut Text) {
    // The command's name may hold anything, so fields are counted from its end. See proc_pid_stat(5).
    let stat = fs::read_to_string("/proc/self/stat").unwrap_or_default();
    let field = |number: usize| stat.rsplit_once(") ")?.1.split(' ').nth(number - 3)?.parse::<f64>().ok();
    let seconds = |clock| Duration::try_from(clock_gettime(clock)).unwrap_or_default().as_secs_f64();
    let booted = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64() - seconds(ClockId::Boottime);
    let started = field(22).map(|ticks| (booted + ticks / rustix::param::clock_ticks_per_second() as f64).round());
    let resident = field(24).map(|pages| pages * rustix::param::page_size() as f64);
    let open_files = fs::read_dir("/proc/self/fd").ok().map(|entries| entries.count() as f64);
    let limit = |resource| Some(getrlimit(resource).current.unwrap_or(u64::MAX) as f64);
    let netstat = fs::read_to_string("/proc/self/net/netstat").unwrap_or_default();
    let [received, sent] = ["InOctets", "OutOctets"].map(|name| ip_counter(&netstat, name));
    for (name, kind, help, value) in [
        ("process_cpu_seconds_total", "counter", "User and system CPU time.", Some(seconds(ClockId::ProcessCPUTime))),
        ("process_resident_memory_bytes", "gauge", "Resident memory.", resident),
        ("process_virtual_memory_bytes", "gauge", "Virtual memory.", field(23)),
        ("process_start_time_seconds", "gauge", "When the process started, since 1970.", started),
        ("process_open_fds", "gauge", "Open file descriptors.", open_files),
        ("process_max_fds", "gauge", "The limit on open file descriptors.", limit(Resource::Nofile)),
        ("process_virtual_memory_max_bytes", "gauge", "The limit on virtual memory.", limit(Resource::As)),
        ("process_network_receive_bytes_total", "counter", "IPv4 bytes into the network namespace.", received),
        ("process_network_transmit_bytes_total", "counter", "IPv4 bytes out of the network namespace.", sent),
    ] {
        if let Some(value) = value {
            text.family(name, kind, help);
            text.sample(name, &[], value);
        }
    }
}

/// One line names the counters, and the next has their values.
pub(super) fn ip_counter(netstat: &str, name: &str) -> Option<f64> {
    let mut lines = netstat.lines().filter(|line| line.starts_with("IpExt:")).map(str::split_whitespace);
    lines.next()?.zip(lines.next()?).find(|(heading, _)| *heading == name)?.1.parse().ok()
}
