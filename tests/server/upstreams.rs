//! Upstreams that are slow, silent, lossy or gone.

use std::collections::{HashMap, HashSet};
use std::sync::Mutex;
use std::time::Duration;

use crate::support::*;

/// With this, only an early resend can bring an answer within a client's patience.
const NO_TIMEOUT: &str = "read_timeout 10m";

fn ask_all(client: &Client, prefix: &str, count: usize) {
    for number in 0..count {
        assert!(client.ask(&a(&format!("{prefix}{number}.test"))).is_right());
    }
}

#[test]
fn f6_a_connection_that_goes_silent_costs_no_timeout() {
    let upstream = Upstream::healthy();
    let server = Doorstep::serve(&upstream.forward(&format!("force_tcp\n{NO_TIMEOUT}")));
    ask_all(&server.client(), "warm", 50);
    let victim = Mutex::new(None);
    upstream.set_script(move |asked| {
        match *victim.lock().unwrap().get_or_insert(asked.connection) == asked.connection {
            true => Reaction::default(),
            false => Reaction::right(asked),
        }
    });
    ask_all(&server.client(), "later", 50);
    assert!(server.metric("doorstep_upstream_resent_total") >= 1.0);
}

#[test]
fn a_lost_datagram_is_resent_early_from_another_port() {
    let seen = Mutex::new(HashSet::new());
    let upstream = Upstream::serial(move |asked| match seen.lock().unwrap().insert(asked.name.clone()) {
        true => Reaction::default(),
        false => Reaction::right(asked),
    });
    let server = Doorstep::serve(&upstream.forward(NO_TIMEOUT));
    assert!(server.ask(&a("lost.test")).is_right());
    let [first, second] = &upstream.asked("lost")[..] else { panic!("not two copies") };
    assert_ne!(first.peer.port(), second.peer.port());
}

#[test]
fn f7_the_first_attempt_stays_alive_after_a_resend() {
    for transport in ["", "force_tcp"] {
        let upstream = Upstream::healthy();
        let server = Doorstep::serve(&upstream.forward(transport));
        ask_all(&server.client(), "fast", 1000);
        let first = std::sync::Once::new();
        upstream.set_script(move |asked| {
            let mut reaction = Reaction::default();
            if asked.name == "slow.test" {
                first.call_once(|| reaction = Reaction::right(asked).after_ms(1500));
            }
            reaction
        });
        assert!(server.ask(&a("slow.test")).is_right());
        assert!(upstream.asked("slow").len() <= 3);
    }
}

#[test]
fn f7_a_silent_upstream_gets_at_most_three_copies_and_few_early_ones() {
    let upstream = Upstream::silent();
    let server = Doorstep::serve(&upstream.forward("read_timeout 1s"));
    let client = server.client();
    (0..100).for_each(|number| client.send(&a(&format!("name{number}.test"))));
    assert!((0..100).all(|_| client.receive().rcode() == ResponseCode::ServFail));
    let mut copies = HashMap::<_, usize>::new();
    upstream.asked("name").into_iter().for_each(|asked| *copies.entry(asked.name).or_default() += 1);
    assert!(copies.values().all(|&count| count <= 3));
    assert!(copies.values().filter(|&&count| count == 3).count() < 50, "{copies:?}");
}

#[test]
fn f8_connections_retire_by_age_under_steady_load_and_no_query_fails() {
    let upstream = Upstream::healthy();
    let server = Doorstep::serve(&upstream.forward("force_tcp\nmax_age 300ms"));
    let client = server.client();
    for round in 0..3 {
        // Any connection that was open before this pause is past its age after it.
        let start = std::time::Instant::now();
        while start.elapsed() < Duration::from_millis(350) {
            ask_all(&client, "load", 5);
        }
        ask_all(&client, &format!("round{round}-"), 5);
    }
    let used = |round| -> HashSet<_> {
        upstream.asked(&format!("round{round}-")).iter().map(|asked| asked.connection).collect()
    };
    assert!(used(0).is_disjoint(&used(1)) && used(1).is_disjoint(&used(2)));
}

#[test]
fn f9_steady_misses_share_a_few_connections_and_are_rarely_resent() {
    let upstream = Upstream::healthy();
    let server = Doorstep::serve(&upstream.forward("force_tcp"));
    let client = server.client();
    // A stall of the whole machine looks like a slow upstream, so one calm second must do.
    let mut round = 0;
    eventually("200 misses take at most 8 connections and 10 copies", || {
        round += 1;
        for number in 0..100 {
            (0..2).for_each(|twin| client.send(&a(&format!("{round}-{number}-{twin}.test"))));
            assert!(client.receive().is_right() && client.receive().is_right());
            sleep_ms(10);
        }
        let asked = upstream.asked(&format!("{round}-"));
        asked.len() < 210 && asked.iter().map(|asked| asked.connection).collect::<HashSet<_>>().len() <= 8
    });
}

#[test]
fn quick_names_never_wait_for_a_slow_one_at_a_serial_upstream() {
    let (upstream, gate) = Upstream::gated();
    let server = Doorstep::serve(&upstream.forward(&format!("force_tcp\n{NO_TIMEOUT}")));
    let connection = server.client().connect();
    // In one write, so that they go upstream as one batch.
    let name = |number| format!("{}{number}.test", if number % 20 == 0 { "slow" } else { "quick" });
    connection.send_together((0..60).map(|number| a(&name(number))));
    for _ in 0..57 {
        let reply = connection.receive();
        assert!(reply.is_right() && reply.asked_name().starts_with("quick"));
    }
    gate.open();
    assert!((0..3).all(|_| connection.receive().is_right()));
}

#[test]
fn an_upstream_that_hangs_up_after_each_answer_loses_no_query() {
    let upstream = Upstream::serial(|asked| Reaction::right(asked).and_hang_up());
    let server = Doorstep::serve(&upstream.forward("force_tcp"));
    ask_all(&server.client(), "single", 30);
    let connection = server.client().connect();
    connection.send_together((0..30).map(|number| a(&format!("batch{number}.test"))));
    assert!((0..30).all(|_| connection.receive().is_right()));
}

#[test]
fn a_closed_port_is_passed_over_and_a_silent_upstream_is_left_out_until_it_answers() {
    let (silent, healthy) = (Upstream::silent(), Upstream::healthy());
    let options = "policy sequential\nread_timeout 300ms\nmax_connect_attempts 50\nmax_fails 1\nhealth_check 50ms";
    let upstreams = format!("{}:{DNS_PORT} {} {}", own_address(), silent.address, healthy.address);
    let server = Doorstep::serve(&format!("forward . {upstreams} {{\n{options}\n}}"));
    assert!(server.ask(&a("first.test")).is_right());
    server.await_log(&format!("upstream {} is down", silent.address));
    ask_all(&server.client(), "second", 10);
    assert!(silent.asked("second").is_empty());

    silent.set_script(Reaction::right);
    server.await_log(&format!("upstream {} answers again", silent.address));
    assert!(server.ask(&a("third.test")).is_right());
    silent.await_query("third");
}

#[test]
fn a_refusal_without_a_question_is_passed_on_or_failed_over() {
    let refusing = Upstream::serial(|asked| {
        let mut refusal = reply(&asked.query, ResponseCode::Refused);
        refusal.queries.clear();
        refusal.metadata.authoritative = true;
        refusal.into()
    });
    let healthy = Upstream::healthy();
    for transport in ["", "force_tcp"] {
        let options = format!("{transport}\n{NO_TIMEOUT}");
        let server = Doorstep::serve(&refusing.forward(&options));
        for query in [a("one.test"), a("two.test").edns(1232)] {
            let reply = server.ask(&query);
            assert!(!reply.metadata.authoritative);
            assert_eq!((reply.rcode(), reply.queries), (ResponseCode::Refused, query.queries));
        }
        let upstreams = format!("{} {}", refusing.address, healthy.address);
        let server =
            Doorstep::serve(&format!("forward . {upstreams} {{\npolicy sequential\nfailover REFUSED\n{options}\n}}"));
        assert!(server.ask(&a("three.test")).is_right());
    }
}

#[test]
fn a_host_name_is_looked_up_at_the_start_and_at_each_reload() {
    let [old, new, resolver] = [(); 3].map(|()| Upstream::healthy());
    let point_to = |upstream: &Upstream| {
        let found = address(&upstream.address.ip().to_string());
        resolver.set_script(move |asked| {
            let is_known = asked.name == "dns.test" && asked.query.queries[0].query_type == RecordType::A;
            let mut misnumbered = answer(&asked.query, [address("127.0.0.66")]);
            misnumbered.metadata.id ^= 1;
            Reaction::bytes(vec![misnumbered.bytes(), answer(&asked.query, is_known.then(|| found.clone())).bytes()])
        });
    };
    let lines = |host: &str| {
        let (port, closed) = (old.address.port(), own_address());
        format!("forward . {host}:{port} {{\nresolver {closed}:{DNS_PORT} {}\n}}", resolver.address)
    };
    point_to(&old);
    let server = Doorstep::serve(&lines("dns.test"));
    assert!(server.ask(&a("first.test")).is_right());
    point_to(&new);
    server.reload(&block(".", &lines("dns.test")));
    assert!(server.ask(&a("second.test")).is_right());
    server.reload(&block(".", &lines("unknown.test")));
    server.await_log("cannot find the address of `unknown.test`");
    assert!(server.ask(&a("third.test")).is_right());
    assert!(old.asked("second").is_empty() && !old.asked("first").is_empty() && !new.asked("third").is_empty());
}

#[test]
fn a_host_that_can_no_longer_be_found_keeps_its_address_and_holds_back_no_reload() {
    let upstream = Upstream::healthy();
    let port = upstream.address.port();
    let found = address(&upstream.address.ip().to_string());
    let resolver = Upstream::serial(move |asked| answer(&asked.query, [found.clone()]).into());
    let forward = |zone| format!("forward {zone} dns.test:{port} {{\nresolver {}\n}}\n", resolver.address);
    let lines = forward("one") + &forward("two");
    let server = Doorstep::serve(&lines);
    assert_eq!(resolver.asked("dns.test").len(), 2, "A and AAAA, once for both lines");

    resolver.set_script(|asked| reply(&asked.query, ResponseCode::ServFail).into());
    for zone in ["three", "four"] {
        server.reload(&block(".", &(forward(zone) + &lines)));
        assert!(server.ask(&a(&format!("a.{zone}"))).is_right());
    }
    server.await_log("what was found before serves");
}

#[test]
fn a_closed_port_is_logged_in_the_words_of_coredns() {
    let server = Doorstep::serve(&format!("errors\nforward . {}:{DNS_PORT}", own_address()));
    assert_eq!(server.ask(&a("closed.test")).rcode(), ResponseCode::ServFail);
    server.await_log(": connection refused\n");
}

#[test]
fn an_early_resend_stays_with_its_upstream_under_the_sequential_policy() {
    let (inside, gate) = Upstream::gated();
    let public = Upstream::serial(|asked| denial(&asked.query, ResponseCode::NXDomain).into());
    let upstreams = format!("{} {}", inside.address, public.address);
    let server = Doorstep::serve(&format!("forward . {upstreams} {{\npolicy sequential\n{NO_TIMEOUT}\n}}"));
    let client = server.client();
    client.send(&a("slow.corp"));
    eventually("it is resent", || inside.asked("slow").len() == 2);
    gate.open();
    assert!(client.receive().is_right() && public.asked("").is_empty());
}
