//! More than can be served: shedding, fair shares, and output that nobody reads.

use rustix::process::Signal;

use crate::support::*;

const SHED: &str = "doorstep_shed_queries_total";

/// Serves `cached.test` from its cache for the whole test.
fn serve(upstream: &Upstream, options: &str, memory: &str) -> Doorstep {
    let lines = format!("errors\ncache {{\nsuccess 9984 3600 3600\n}}\n{}", upstream.forward(options));
    let server = Launch::new(&block(".", &lines)).args(&format!("-memory {memory}")).start();
    assert!(server.ask(&a("cached.test")).is_right());
    server
}

/// Sends each query. Hits in between must be served, and keep the server's socket from overflowing.
fn flood(server: &Doorstep, client: &Client, queries: impl IntoIterator<Item = Message>) {
    let bystander = server.client();
    for (number, query) in queries.into_iter().enumerate() {
        client.send(&query);
        if number % 25 == 0 {
            assert!(bystander.ask(&a("cached.test")).is_right());
        }
    }
    assert!(bystander.ask(&a("cached.test")).is_right());
}

fn slow_names(numbers: std::ops::Range<usize>) -> impl Iterator<Item = Message> {
    numbers.map(|number| a(&format!("slow{number}.test")))
}

fn ignores_slow_names() -> Upstream {
    Upstream::serial(|asked| if asked.name.starts_with("slow") { Reaction::default() } else { Reaction::right(asked) })
}

#[test]
fn f5_a_silent_upstream_keeps_the_budget_fails_the_excess_at_once_and_hits_go_on() {
    for transport in ["", "force_tcp"] {
        let upstream = ignores_slow_names();
        let server = serve(&upstream, &format!("read_timeout 10m\n{transport}"), "15Mi");
        let (client, before) = (server.client(), server.memory("VmHWM"));
        flood(&server, &client, slow_names(0..20_000));

        assert_eq!(client.receive().rcode(), ResponseCode::ServFail, "long before the timeout");
        let waiting = 20_000.0 - server.metric(SHED);
        let share = server.metric("doorstep_memory_used_bytes share=\"waiting\"") / f64::from(15 << 20);
        assert!(waiting > 500.0 && (0.09..=0.1).contains(&share), "one client gets nearly all: {waiting}, {share}");
        let grown = server.memory("VmHWM") - before;
        assert!(grown < 5 << 20, "{grown}");
        assert!(server.log().lines().count() < 40, "a flood of errors is summed up");
    }
}

#[test]
fn queries_with_long_options_keep_the_budget_too() {
    let upstream = ignores_slow_names();
    let server = serve(&upstream, "read_timeout 10m", "64Mi");
    let before = server.memory("VmHWM");
    let laden = |query: Message| query.option(8, &[0, 1, 24, 0, 10, 0, 0]).option(65_001, &[0; 2000]);
    flood(&server, &server.client(), slow_names(0..4000).map(laden));
    let grown = server.memory("VmHWM") - before;
    assert!(grown < 9 << 20, "waiting queries have 6.4 MiB, and took {grown}");
}

#[test]
fn a_noisy_pod_is_shed_and_its_neighbour_is_not() {
    for transport in ["", "force_tcp"] {
        let (upstream, gate) = Upstream::gated();
        let server = serve(&upstream, &format!("read_timeout 10m\n{transport}"), "4Mi");
        let (noisy, victim) = (server.client(), server.client());
        for round in 0..20 {
            flood(&server, &noisy, slow_names(round * 50..(round + 1) * 50));
            assert!(victim.ask(&a(&format!("victim{round}.test"))).is_right());
        }
        assert!(server.metric(&format!("{SHED} reason=\"fair_share\"")) > 700.0);
        assert_eq!(server.metric(&format!("{SHED} reason=\"budget\"")), 0.0);
        gate.open();
    }
}

#[test]
fn a_query_that_would_wait_again_on_its_way_out_is_shed_once() {
    let upstream = ignores_slow_names();
    let lines = format!(
        "dns64 {{\nallow_ipv4\n}}\ncache {{\nsuccess 9984 3600 3600\n}}\n{}",
        upstream.forward("read_timeout 10m")
    );
    let server = Launch::new(&block(".", &lines)).args("-memory 2Mi").start();
    assert!(server.ask(&a("cached.test")).is_right());
    flood(&server, &server.client(), (0..200).map(|number| query(&format!("slow{number}.test"), RecordType::AAAA)));
    let failed = server.metric("coredns_dns_responses_total rcode=\"SERVFAIL\"");
    assert!(failed > 0.0 && server.metric(SHED) == failed, "{failed}");
}

#[test]
fn many_pods_together_are_shed_at_the_budget_and_no_failure_is_cached() {
    let (upstream, gate) = Upstream::gated();
    let server = serve(&upstream, "read_timeout 10m", "2Mi");
    slow_names(0..150).for_each(|query| flood(&server, &server.client(), [query]));
    let shed = server.metric(&format!("{SHED} reason=\"budget\""));
    assert!((40.0..100.0).contains(&shed) && shed == server.metric(SHED), "{shed}");
    gate.open();
    eventually("there is room again", || server.ask(&a("quick.test")).is_right());
    assert!(slow_names(0..150).all(|query| server.ask(&query).is_right()));
}

#[test]
fn waiters_for_one_answer_are_capped_and_counted() {
    let upstream = ignores_slow_names();
    let server = serve(&upstream, "read_timeout 10m", "64Mi");
    flood(&server, &server.client(), vec![a("slow.test"); 1100]);
    eventually("the excess is shed", || server.metric(&format!("{SHED} reason=\"waiters\"")) == 1100.0 - 1024.0);
    assert!(upstream.asked("slow").len() <= 2);
}

#[test]
fn no_query_waits_for_ever_by_default() {
    let upstream = ignores_slow_names();
    let server = serve(&upstream, "", "64Mi");
    assert_eq!(server.ask(&a("slow.test")).rcode(), ResponseCode::ServFail);
    server.await_log("i/o timeout");
}

#[test]
fn a_full_output_pipe_holds_up_neither_queries_nor_the_end() {
    let lines = format!("log . \"{{name}} {}\"\nwhoami", "x".repeat(1000));
    let mut server = Launch::new(&block(".", &lines)).args("-memory 4Mi").stuck_output().start();
    let client = server.client();
    assert!((0..1000).all(|_| client.ask(&a("example.org")).rcode() == ResponseCode::NoError));
    assert!(server.metric("doorstep_log_dropped_lines_total") > 500.0);
    server.signal(Signal::TERM);
    assert!(server.await_exit().success());
}

#[test]
fn a_closed_output_pipe_does_not_end_it() {
    let mut server = Launch::new(&block(".", "log\nwhoami")).stuck_output().start();
    drop(server.process.stdout.take());
    for _ in 0..10 {
        assert_eq!(server.ask(&a("example.org")).rcode(), ResponseCode::NoError);
        sleep_ms(10);
    }
}
