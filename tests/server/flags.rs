//! The flags that CoreDNS has, and starts that fail.

use std::net::SocketAddr;

use rustix::process::Signal;

use crate::support::*;

/// Whether it succeeded, and what it printed.
fn run(launch: Launch) -> (bool, String) {
    let mut process = launch.spawn();
    (process.await_exit().success(), process.log())
}

fn with_whoami() -> Launch {
    Launch::new(&block(".", "whoami"))
}

#[test]
fn version_and_plugins_print_and_end() {
    for flag in ["-version", "--version", "-version=true"] {
        assert_eq!(run(with_whoami().args(flag)), (true, format!("Doorstep-{}\n", env!("CARGO_PKG_VERSION"))));
    }
    let (succeeded, list) = run(with_whoami().args("-plugins"));
    let names: Vec<_> = list.lines().collect();
    assert!(succeeded && names.is_sorted());
    assert!(["cache", "forward", "kubernetes", "template"].iter().all(|name| names.contains(name)), "{list}");
}

#[test]
fn the_corefile_of_the_working_folder_is_served_and_announced() {
    let server = Launch::new(&block("example.org", "whoami")).start();
    assert_eq!(server.ask(&a("example.org")).rcode(), ResponseCode::NoError);
    assert_eq!(server.ask(&a("example.net")).rcode(), ResponseCode::Refused);
    server.await_log(&format!("example.org.:{DNS_PORT} on {}\nDoorstep-", server.dns.ip()));
}

#[test]
fn conf_takes_the_place_of_that_corefile() {
    let server = with_whoami().file("other", &block("example.net", "whoami")).args("-conf other").start();
    assert_eq!(server.ask(&a("example.net")).rcode(), ResponseCode::NoError);
    assert_eq!(server.ask(&a("example.org")).rcode(), ResponseCode::Refused);
}

#[test]
fn conf_stdin_serves_standard_input_also_after_a_reload() {
    for flags in ["-conf stdin", "-conf -"] {
        let launch = with_whoami().file("stdin", "no Corefile").file("lines", "whoami");
        let server = launch.input(&block("example.net", "import lines")).args(flags).start();
        server.await_log("Doorstep-");
        server.reload(&block(".", "whoami"));
        assert!(server.log().contains("Reloading complete"));
        assert_eq!(server.ask(&a("example.net")).rcode(), ResponseCode::NoError);
        assert_eq!(server.ask(&a("example.org")).rcode(), ResponseCode::Refused);
    }
}

#[test]
fn conf_stdin_without_a_pipe_or_file_there_serves_the_corefile_of_the_working_folder() {
    let server = with_whoami().args("-conf stdin").start();
    assert_eq!(server.ask(&a("example.org")).rcode(), ResponseCode::NoError);
}

#[test]
fn dns_port_is_for_blocks_that_name_none() {
    let corefile = block("default.test", "whoami") + &block("named.test:15360", "whoami");
    let server = Launch::new(&corefile).args("-dns.port=15361").start();
    let rcode = |port, name| Client::new(SocketAddr::new(server.dns.ip(), port)).ask(&a(name)).rcode();
    assert_eq!([rcode(15361, "default.test"), rcode(15360, "named.test")], [ResponseCode::NoError; 2]);
    assert_eq!([rcode(15360, "default.test"), rcode(15361, "named.test")], [ResponseCode::Refused; 2]);
}

#[test]
fn quiet_lists_no_zone_and_the_pidfile_lasts_as_long_as_the_process() {
    let mut server = with_whoami().args("-quiet -pidfile pid").start();
    let expected = format!("{}\n", server.process.id());
    eventually("the pidfile is written", || std::fs::read_to_string(server.path("pid")).is_ok_and(|id| id == expected));
    server.signal(Signal::TERM);
    assert!(server.await_exit().success());
    assert!(!server.path("pid").exists());
    assert_eq!(server.log(), "[INFO] Shutting down\n");
}

#[test]
fn a_pidfile_that_cannot_be_written_is_logged_and_dns_goes_on() {
    let server = with_whoami().args("-pidfile missing/pid").start();
    server.await_log("Cannot write the pidfile `missing/pid`");
    assert_eq!(server.ask(&a("example.org")).rcode(), ResponseCode::NoError);
}

#[test]
fn a_start_that_fails_says_why() {
    let busy = with_whoami();
    let _holder = std::net::UdpSocket::bind(busy.dns()).unwrap();
    let cases = [
        (busy, "stop the program that has the port"),
        (with_whoami().args("-conf missing"), "cannot read `missing`"),
        (with_whoami().args("-quiet false"), "as in `-quiet=false`"),
        (with_whoami().args("Corefile"), "write `doorstep -conf FILE`"),
        (with_whoami().args("-memory 1k"), "at least 2Mi"),
        (Launch::new(&block(".", "cahce")), "`cache`"),
    ];
    for (launch, expected) in cases {
        let (succeeded, output) = run(launch);
        assert!(!succeeded && output.contains(expected), "{output}");
    }
}
