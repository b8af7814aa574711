//! Stopping: lameduck, the drain, and the signals that must not stop it.

use std::time::{Duration, Instant};

use rustix::process::Signal;

use crate::support::*;

const PROBES: &str = "ready {$HTTP}\nhealth {$HTTP} {\nlameduck ";

#[test]
fn f2_ready_fails_on_every_connection_during_lameduck_and_dns_goes_on() {
    let upstream = Upstream::healthy();
    let mut server = Doorstep::serve(&format!("{PROBES}10m\n}}\n{}", upstream.forward("")));
    let mut open = Http::connect(server.http);
    assert_eq!(open.get("/ready").0, 200);

    server.signal(Signal::TERM);
    server.await_log("lameduck");
    assert_eq!((open.get("/ready").0, server.get("/ready").0, server.get("/health").0), (503, 503, 200));
    // Some supervisors repeat the signal.
    server.signal(Signal::TERM);
    assert!(server.ask(&a("udp.test")).is_right());
    assert!(server.client().connect().ask(&a("tcp.test")).is_right());

    server.signal(Signal::INT);
    assert!(server.await_exit().success());
}

#[test]
fn f2_the_process_ends_once_lameduck_is_over() {
    let mut server = Doorstep::serve(&format!("{PROBES}700ms\n}}\nwhoami"));
    let start = Instant::now();
    server.signal(Signal::TERM);
    assert!(server.await_exit().success());
    assert!(start.elapsed() >= Duration::from_millis(700));
}

#[test]
fn sigterm_answers_the_queries_already_taken() {
    let (upstream, gate) = Upstream::gated();
    let mut server = Doorstep::serve(&upstream.forward("read_timeout 30s"));
    let client = server.client();
    let (busy, idle) = (client.connect(), client.connect());
    assert!(idle.ask(&a("quick.test")).is_right());
    client.send(&a("slow-udp.test"));
    busy.send(&a("slow-tcp.test"));
    upstream.await_query("slow-udp");
    upstream.await_query("slow-tcp");

    server.signal(Signal::TERM);
    assert!(idle.gets_closed());
    gate.open();
    assert!(client.receive().is_right() && busy.receive().is_right());
    assert!(server.await_exit().success());
}

#[test]
fn a_socket_that_still_owes_replies_leaves_new_queries_to_the_others() {
    let (upstream, gate) = Upstream::gated();
    let forward = upstream.forward("read_timeout 30s");
    let server = Doorstep::serve(&format!("multisocket 8\n{forward}"));
    let clients: Vec<_> = (0..16).map(|_| server.client()).collect();
    for (n, client) in clients.iter().enumerate() {
        client.send(&a(&format!("slow{n}-.test")));
        upstream.await_query(&format!("slow{n}-"));
    }
    server.reload(&block(".", &forward));
    assert!(clients.iter().all(|client| client.ask(&a("quick.test")).is_right()));
    gate.open();
    assert!(clients.iter().all(|client| client.receive().is_right()));
}

#[test]
fn a_process_that_stops_leaves_new_queries_to_another_on_its_port() {
    for flags in ["", "-handover handover"] {
        let (upstream, gate) = Upstream::gated();
        let corefile = block(".", &upstream.forward("read_timeout 30s"));
        let leaving = Launch::new(&corefile).args(flags).start();
        let (waiting, idle) = (leaving.client(), leaving.client().connect());
        assert!(idle.ask(&a("quick.test")).is_right());
        waiting.send(&a("slow.test"));
        upstream.await_query("slow");
        let staying = Launch::new(&corefile).beside(&leaving).start();
        staying.await_log(&format!(".:{DNS_PORT}"));

        leaving.signal(Signal::TERM);
        assert!(idle.gets_closed());
        assert!((0..16).all(|_| staying.ask(&a("quick.test")).is_right()), "{flags}");
        gate.open();
        assert!(waiting.receive().is_right());
    }
}

#[test]
fn sighup_and_sigusr2_are_ignored() {
    let server = Doorstep::serve("whoami");
    server.signal(Signal::HUP);
    server.signal(Signal::USR2);
    server.reload(&block(".", "whoami"));
    assert_eq!(server.ask(&a("example.org")).rcode(), ResponseCode::NoError);
}
