//! Changes to the Corefile, and to the files that it names, while serving.

use std::net::{SocketAddr, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::support::*;

const FAILED: &str = "coredns_reload_failed_total";
const LAST_SUCCESSFUL: &str = "doorstep_reload_last_successful";

/// Runs `work` while clients ask without pause, and returns how many queries they sent. Each must be answered.
fn under_load(server: &Doorstep, work: impl FnOnce() + Send) -> usize {
    let (client, done, mut sent) = (server.client(), AtomicBool::new(false), 0);
    let connection = client.connect();
    std::thread::scope(|scope| {
        let working = scope.spawn(|| (work(), done.store(true, Relaxed)));
        while !done.load(Relaxed) && !working.is_finished() {
            assert!(client.ask(&a(&format!("udp{sent}.changing"))).is_right());
            assert!(connection.ask(&a(&format!("tcp{sent}.changing"))).is_right());
            sent += 2;
            sleep_ms(1);
        }
    });
    sent
}

#[test]
fn f25_a_hundred_reloads_lose_no_query_counter_endpoint_or_unaffected_cache() {
    let upstream = Upstream::healthy();
    let corefile = |round: u32| {
        let changing = format!("cache {}\n{}", 10 + round, upstream.forward(&format!("expire {}s", 10 + round)));
        block("kept", &format!("health {{$HTTP}}\ncache 3600 {{\nsuccess 9984 3600 3600\n}}\n{}", upstream.forward("")))
            + &block("changing", &changing)
    };
    let server = Launch::new(&corefile(0)).start();
    assert!(server.ask(&a("name.kept")).is_right());
    let descriptors = server.descriptors();

    let sent = under_load(&server, || {
        for round in 1..=100 {
            server.reload(&corefile(round));
            assert_eq!(server.get("/health").0, 200);
        }
    });
    assert_eq!(server.metric("coredns_dns_requests_total zone=\"changing.\""), sent as f64);
    assert_eq!(server.metric("coredns_cache_misses_total zones=\"changing.\""), sent as f64);
    assert!(server.ask(&a("name.kept")).is_right());
    assert_eq!((server.metric("coredns_cache_hits_total zones=\"kept.\""), server.metric(FAILED)), (1.0, 0.0));
    eventually("the old forwarders' sockets are closed", || server.descriptors() <= descriptors + 3);
}

#[test]
fn f25_a_bad_file_leaves_the_old_one_serving_and_is_counted() {
    let upstream = Upstream::healthy();
    let good = block(".", &upstream.forward(""));
    let server = Launch::new(&good).start();
    let _holder = std::net::UdpSocket::bind((server.dns.ip(), 15362)).unwrap();
    let cases = [
        (block(".", "forwadr . 192.0.2.53"), "Corefile:4"),
        (". {\nwhoami\n".to_owned(), "Corefile:1"),
        (String::new(), "no server block"),
        (block(".", "whoami") + &block(".:15362", "whoami"), "cannot listen"),
    ];
    for (count, (corefile, reason)) in (1..).zip(cases) {
        server.reload(&corefile);
        assert!(server.log().lines().last().unwrap().contains(reason), "{reason}");
        assert!(server.ask(&a("example.org")).is_right());
        assert_eq!((server.metric(FAILED), server.metric(LAST_SUCCESSFUL)), (f64::from(count), 0.0));
    }
    server.reload(&good);
    assert_eq!(server.metric(LAST_SUCCESSFUL), 1.0);
}

fn always(text: &'static str) -> Upstream {
    Upstream::serial(move |asked| answer(&asked.query, [address(text)]).into())
}

#[test]
fn a_block_whose_answers_could_differ_starts_empty() {
    let (old, new) = (always("192.0.2.1"), always("192.0.2.2"));
    let server = Doorstep::serve(&format!("cache\n{}", old.forward("")));
    assert_eq!(server.ask(&a("example.org")).data(), ["192.0.2.1"]);
    server.reload(&block(".", &format!("log\n# Neither line changes an answer.\ncache\n{}", old.forward(""))));
    assert!(server.ask(&a("example.org")).metadata.authoritative, "a hit");
    server.reload(&block(".", &format!("cache\n{}", new.forward(""))));
    assert_eq!(server.ask(&a("example.org")).data(), ["192.0.2.2"]);
}

#[test]
fn a_query_that_waits_is_answered_though_its_block_and_listener_are_gone() {
    let (upstream, gate) = Upstream::gated();
    let server = Doorstep::serve(&format!("cache\n{}", upstream.forward("read_timeout 30s")));
    let client = server.client();
    client.send(&a("slow.test"));
    upstream.await_query("slow");
    server.reload(&block(".:15363", "whoami"));
    eventually("the old port is closed", || TcpStream::connect(server.dns).is_err());
    gate.open();
    assert!(client.receive().is_right());
    let moved = Client::new(SocketAddr::new(server.dns.ip(), 15363));
    assert_eq!(moved.ask(&a("example.org")).rcode(), ResponseCode::NoError);
}

#[test]
fn the_reload_directive_takes_up_an_edit_without_a_signal() {
    let corefile = |address: &str| block(".", &format!("reload 2s 1s\nhosts none {{\n{address} host.lan\n}}"));
    let server = Launch::new(&corefile("192.0.2.1")).start();
    server.write("Corefile", &corefile("192.0.2.2"));
    eventually("the edit is served", || server.ask(&a("host.lan")).data() == ["192.0.2.2"]);
}

#[test]
fn a_changed_resolv_conf_or_hosts_file_is_followed_and_an_empty_resolv_conf_is_not() {
    let (old, new) = (always("192.0.2.1"), always("192.0.2.2"));
    let lines = "cache\nhosts hosts {\nreload 1s\nfallthrough\n}\nforward . resolv.conf";
    let launch = Launch::new(&block(".", lines)).file("hosts", "192.0.2.8 host.lan\n");
    let server = launch.file("resolv.conf", &format!("nameserver {}\n", old.address)).start();
    let served = || ["example.org", "host.lan"].map(|name| server.ask(&a(name)).data().concat());
    assert_eq!(served(), ["192.0.2.1", "192.0.2.8"]);

    server.write("resolv.conf", "# The network is down.\n");
    server.await_log("names no nameserver");
    assert_eq!(server.ask(&a("new.example.org")).data(), ["192.0.2.1"]);
    server.write("resolv.conf", &format!("search lan\r\nnameserver {}\r\n", new.address));
    eventually("the new resolver is asked", || served() == ["192.0.2.2", "192.0.2.8"]);
    server.write("hosts", "192.0.2.9 host.lan\n");
    eventually("the new host is served", || served() == ["192.0.2.2", "192.0.2.9"]);
}

#[test]
fn a_reload_builds_only_the_tables_whose_files_have_changed() {
    let zone = |rest: &str| format!("@ 60 SOA ns admin 1 1 1 1 1\nstray.test. 60 A 192.0.2.1\n{rest}\n");
    let corefile = block("lan", "hosts hosts") + &block("flat", "file flat") + &block("nested", "file nested");
    let launch = Launch::new(&corefile).file("hosts", "nonsense stray\n192.0.2.1 a.lan\n");
    let launch = launch.file("flat", &zone("a 60 A 192.0.2.2")).file("nested", &zone("$INCLUDE inner"));
    let server = launch.file("inner", "a 60 A 192.0.2.3\n").start();
    let served = || ["a.lan", "a.flat", "a.nested"].map(|name| server.ask(&a(name)).data().concat());
    // Each file has a line that draws a warning whenever it is parsed.
    let parses = || ["hosts:", "`flat.`", "`nested.`"].map(|file| server.log().matches(file).count());

    server.write("inner", "a 60 A 192.0.2.4\n");
    server.reload(&corefile);
    assert_eq!((served(), parses()), (["192.0.2.1", "192.0.2.2", "192.0.2.4"].map(String::from), [1, 1, 2]));
    server.write("hosts", "nonsense stray\n192.0.2.5 a.lan\n");
    server.write("flat", &zone("a 60 A 192.0.2.6"));
    server.reload(&corefile);
    assert_eq!(served(), ["192.0.2.5", "192.0.2.6", "192.0.2.4"]);
}

#[test]
fn queries_and_probes_are_served_while_a_reload_is_stuck_on_a_file() {
    let upstream = Upstream::healthy();
    let server = Doorstep::serve(&upstream.forward(""));
    // Reading a named pipe lasts until its writer closes it, however fast the machine.
    assert!(std::process::Command::new("mkfifo").arg(server.path("pipe")).status().unwrap().success());
    server.write("Corefile", &block(".", "hosts pipe {\nreload 0s\n}"));
    server.signal(rustix::process::Signal::USR1);
    let mut pipe = None;
    eventually("the reload opens the pipe", || {
        use rustix::fs::{Mode, OFlags};
        pipe =
            rustix::fs::open(server.path("pipe"), OFlags::WRONLY | OFlags::NONBLOCK | OFlags::CLOEXEC, Mode::empty())
                .ok();
        pipe.is_some()
    });
    assert!(server.ask(&a("example.org")).is_right());
    assert_eq!(server.metric("coredns_dns_requests_total"), 1.0);
    rustix::io::write(pipe.unwrap(), b"192.0.2.7 host.lan\n").unwrap();
    server.await_log("Reloading complete");
    assert_eq!(server.ask(&a("host.lan")).data(), ["192.0.2.7"]);
}

#[test]
fn multisocket_shares_one_cache_and_one_set_of_counters() {
    let upstream = Upstream::healthy();
    let corefile = |sockets: u8| block(".", &format!("multisocket {sockets}\ncache\n{}", upstream.forward("")));
    let server = Launch::new(&corefile(4)).start();
    let std::net::IpAddr::V4(ip) = server.dns.ip() else { unreachable!() };
    let local = format!(": {:08X}:{DNS_PORT:04X} ", u32::from_ne_bytes(ip.octets()));
    // The table is not read in one step, so other tests' sockets can make it skip or repeat a line.
    let has_sockets = |count| std::fs::read_to_string("/proc/net/udp").unwrap().matches(&local).count() == count;
    eventually("there are four sockets", || has_sockets(4));

    for _ in 0..40 {
        let client = server.client();
        assert!(client.ask(&a("example.org")).is_right() && client.connect().ask(&a("example.org")).is_right());
    }
    assert_eq!((server.metric("coredns_dns_requests_total"), server.metric("coredns_cache_hits_total")), (80.0, 79.0));
    server.reload(&corefile(2));
    eventually("there are two sockets", || has_sockets(2));
    assert!((0..40).all(|_| server.ask(&a("example.org")).is_right()));
}
