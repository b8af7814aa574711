//! The budget, measured as the process's resident memory. RKE1 gives the node cache 30Mi, so its budget is 15Mi.

use crate::support::*;

const BUDGET: usize = 15 << 20;
const ZONES: [&str; 4] = ["cluster.local", "in-addr.arpa", "ip6.arpa", "org"];

fn serve_four_caches(upstream: &Upstream) -> Doorstep {
    let lines = format!("cache\n{}", upstream.forward("force_tcp\nread_timeout 30s"));
    let server = Launch::new(&ZONES.map(|zone| block(zone, &lines)).concat()).args("-memory 15Mi").start();
    ZONES.iter().for_each(|zone| drop(server.ask(&text(zone, 0))));
    server
}

fn text(zone: &str, number: usize) -> Message {
    query(&format!("name{number}.{zone}"), RecordType::TXT)
}

/// Each name must be answered in full.
fn fill(server: &Doorstep, numbers: std::ops::Range<usize>, strings: usize) {
    let connection = server.client().connect();
    for number in numbers {
        connection.send_together(ZONES.map(|zone| text(zone, number)));
        assert!(ZONES.iter().all(|_| connection.receive_bytes().len() > strings * 250));
    }
}

/// A debug build's code takes more room than a release's, so the measure is what the process adds to its idle size.
#[track_caller]
fn assert_within_budget(server: &Doorstep, idle: usize) {
    let grown = server.memory("VmHWM") - idle;
    assert!(grown <= BUDGET, "it grew by {grown} bytes");
}

#[test]
fn f4_four_caches_full_of_long_answers_keep_the_budget_and_refuse_nothing() {
    for [first, second] in [[(16, 900), (255, 80)], [(255, 80), (16, 900)]] {
        let upstream = Upstream::healthy();
        let server = serve_four_caches(&upstream);
        let idle = server.memory("VmRSS");
        let fill_with = |(strings, count), from| {
            upstream.set_script(move |asked| long_answer(&asked.query, strings).into());
            fill(&server, from..from + count, strings);
        };
        fill_with(first, 1);
        assert_within_budget(&server, idle);
        assert!(server.memory("VmHWM") - idle > BUDGET / 2, "the caches' share is put to use");

        // The new answers must fit the holes that the old ones leave.
        fill_with(second, 10_000);
        assert_within_budget(&server, idle);
        assert!(server.metric("doorstep_cache_budget_evictions_total") > 1000.0);
        assert_eq!(server.metric("doorstep_shed_queries_total"), 0.0);
    }
}

#[test]
fn a_query_that_waits_does_not_keep_the_memory_of_a_long_hit_before_it() {
    let upstream = Upstream::serial(|asked| long_answer(&asked.query, 255).into());
    let server = serve_four_caches(&upstream);
    upstream.set_script(|_| Reaction::default());
    let (client, idle) = (server.client(), server.memory("VmRSS"));
    for number in 1..450 {
        assert!(client.ask(&text("org", 0)).metadata.truncation);
        client.send(&text("org", number));
    }
    assert_within_budget(&server, idle);
}

#[test]
fn hundreds_of_64_kb_answers_that_arrive_at_once_keep_the_budget() {
    for (is_serial, in_halves) in [(true, false), (false, false), (true, true)] {
        let script = |asked: &Asked| Reaction::from(long_answer(&asked.query, 255));
        let upstream = if is_serial { Upstream::serial(script) } else { Upstream::concurrent(script) };
        let server = serve_four_caches(&upstream);
        let idle = server.memory("VmRSS");
        fill(&server, 1..60, 255);

        let gate = Gate::default();
        let held = gate.clone();
        upstream.set_script(move |asked| {
            let reaction = script(asked).behind(&held);
            if in_halves { reaction.in_halves() } else { reaction }
        });
        let clients: Vec<_> = (0..9).map(|_| server.client()).collect();
        for (index, client) in clients.iter().enumerate() {
            (0..50).for_each(|number| client.send(&text("org", 100 + index * 50 + number)));
            let expected = (240 + (index + 1) * 50) as f64;
            eventually("they wait", || server.metric("coredns_cache_misses_total") == expected);
        }
        // The answers pile up in its sockets meanwhile.
        server.signal(rustix::process::Signal::STOP);
        gate.open();
        sleep_ms(500);
        server.signal(rustix::process::Signal::CONT);
        for client in &clients {
            assert!((0..50).all(|_| client.receive().metadata.truncation));
        }
        assert_within_budget(&server, idle);
    }
}
