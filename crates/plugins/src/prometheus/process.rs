//! The metrics of the process itself, under the names that Prometheus's clients give them.

use std::fs;
use std::time::{Duration, SystemTime};

use doorstep_server::budget;
use doorstep_server::metrics::Text;
use rustix::process::{Resource, getrlimit};
use rustix::time::{ClockId, clock_gettime};

pub fn write(text: &mut Text) {
    text.family("coredns_build_info", "gauge", "Doorstep's version.");
    let version = [("version", env!("CARGO_PKG_VERSION")), ("revision", "doorstep"), ("goversion", "")];
    text.sample("coredns_build_info", &version, 1);

    text.family("doorstep_memory_budget_bytes", "gauge", "Each share of the memory budget.");
    budget::SHARES
        .iter()
        .for_each(|share| text.sample("doorstep_memory_budget_bytes", &[("share", share.name)], share.limit()));
    text.family("doorstep_memory_used_bytes", "gauge", "How much of each share is in use.");
    budget::SHARES
        .iter()
        .for_each(|share| text.sample("doorstep_memory_used_bytes", &[("share", share.name)], share.used()));

    // The command's name may hold anything, so fields are counted from its end. See proc_pid_stat(5).
    let stat = fs::read_to_string("/proc/self/stat").unwrap_or_default();
    let field = |number: usize| stat.rsplit_once(") ")?.1.split(' ').nth(number - 3)?.parse::<f64>().ok();
    let seconds = |clock| Duration::try_from(clock_gettime(clock)).unwrap_or_default().as_secs_f64();
    let booted = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64() - seconds(ClockId::Boottime);
    let started = field(22).map(|ticks| (booted + ticks / rustix::param::clock_ticks_per_second() as f64).round());
    let resident = field(24).map(|pages| pages * rustix::param::page_size() as f64);
    let open_files = fs::read_dir("/proc/self/fd").ok().map(|entries| entries.count() as f64);
    let max_files = getrlimit(Resource::Nofile).current.map(|limit| limit as f64);
    for (name, kind, help, value) in [
        ("process_cpu_seconds_total", "counter", "User and system CPU time.", Some(seconds(ClockId::ProcessCPUTime))),
        ("process_resident_memory_bytes", "gauge", "Resident memory.", resident),
        ("process_virtual_memory_bytes", "gauge", "Virtual memory.", field(23)),
        ("process_start_time_seconds", "gauge", "When the process started, since 1970.", started),
        ("process_open_fds", "gauge", "Open file descriptors.", open_files),
        ("process_max_fds", "gauge", "The limit on open file descriptors.", max_files),
    ] {
        if let Some(value) = value {
            text.family(name, kind, help);
            text.sample(name, &[], value);
        }
    }
}
