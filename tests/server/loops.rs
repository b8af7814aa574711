//! Upstreams that send queries back.

use std::collections::HashSet;
use std::net::SocketAddr;

use crate::support::*;

const LOOPING: &str = "doorstep_upstream_loop";

/// Sends each query on to `server` from a new address, and never answers.
fn send_back_to(server: SocketAddr) -> impl Fn(&Asked) -> Reaction {
    move |asked| {
        Client::new(server).send(&asked.query);
        Reaction::default()
    }
}

#[test]
fn f20_a_resolv_conf_that_leads_back_is_taken_out_named_and_recovered_from() {
    let (cluster, outside) = (Upstream::healthy(), Upstream::healthy());
    let corefile = block("cluster.local", &format!("cache\nloop\n{}", cluster.forward("force_tcp")))
        + &block(".", "cache\nloop\nforward . resolv.conf");
    let launch = Launch::new(&corefile);
    let itself = launch.dns();
    let server = launch.file("resolv.conf", &format!("nameserver {itself}\n")).start();

    server.await_log(&format!("upstream {itself} sends queries for . back"));
    assert_eq!(server.metric(&format!("{LOOPING} to=\"{itself}\"")), 1.0);
    assert!(server.ask(&a("db.team.svc.cluster.local")).is_right());
    assert_eq!(server.ask(&a("example.org")).rcode(), ResponseCode::ServFail);

    server.write("resolv.conf", &format!("nameserver {}\n", outside.address));
    eventually("outside names are answered", || server.ask(&a("example.org")).is_right());
    eventually("the metric is clear", || server.metric(LOOPING) == 0.0);
}

#[test]
fn f20_the_other_upstreams_go_on_serving() {
    let (healthy, launch) = (Upstream::healthy(), Launch::new(""));
    let lines = format!("loop\nforward . {} {} {{\npolicy sequential\nforce_tcp\n}}", launch.dns(), healthy.address);
    let server = launch.file("Corefile", &block(".", &lines)).start();
    eventually("the loop is found", || server.metric(LOOPING) == 1.0);
    assert!((0..20).all(|number| server.ask(&a(&format!("name{number}.test"))).is_right()));
    assert_eq!(server.metric("coredns_dns_requests_total type=\"A\""), 20.0);
}

#[test]
fn f21_a_loop_that_forms_late_is_found_and_its_end_too() {
    let upstream = Upstream::healthy();
    let server = Doorstep::serve(&format!("cache\nloop\n{}", upstream.forward("read_timeout 500ms")));
    eventually("the first probe is answered", || !upstream.asked_with_probes().is_empty());
    assert!(server.ask(&a("before.test")).is_right());

    upstream.set_script(send_back_to(server.dns));
    assert_eq!(server.ask(&a("during.test")).rcode(), ResponseCode::ServFail);
    eventually("the loop is found", || server.metric(LOOPING) == 1.0);
    assert!(upstream.asked("during").len() < 20, "a looped query joins its own exchange");
    assert!(server.ask(&a("before.test")).is_right());

    upstream.set_script(Reaction::right);
    server.await_log("no longer sends queries");
    assert!(server.ask(&a("after.test")).is_right());
}

#[test]
fn f21_silence_and_resends_are_no_loop() {
    let upstream = Upstream::silent();
    let server = Doorstep::serve(&format!("cache\nloop\n{}", upstream.forward("read_timeout 500ms")));
    let probes = || -> HashSet<_> {
        upstream.asked_with_probes().into_iter().filter(Asked::is_probe).map(|asked| asked.name).collect()
    };
    // Two loop probes, each with a name of its own, and the health check.
    eventually("it has probed again", || {
        assert_eq!(server.ask(&a("example.org")).rcode(), ResponseCode::ServFail);
        probes().len() >= 3
    });
    assert!(server.metric(LOOPING) == 0.0 && !server.log().contains("plugin/loop"));
}

#[test]
fn a_client_cannot_fake_a_loop_from_another_servers_probe() {
    let upstreams = [Upstream::healthy(), Upstream::healthy()];
    let servers = upstreams.each_ref().map(|upstream| Doorstep::serve(&format!("loop\n{}", upstream.forward(""))));
    eventually("both have probed", || upstreams.iter().all(|upstream| !upstream.asked_with_probes().is_empty()));
    let probe = upstreams[0].asked_with_probes().remove(0);
    assert_eq!(servers[1].ask(&probe.query).rcode(), ResponseCode::NoError);
    assert_eq!(servers[1].metric(LOOPING), 0.0);
}

#[test]
fn a_loop_without_the_directive_or_sharing_ends_at_the_budget() {
    let launch = Launch::new("").args("-memory 4Mi");
    let lines = format!("hosts none {{\n192.0.2.1 host.lan\nfallthrough\n}}\nforward . {}", launch.dns());
    let server = launch.file("Corefile", &block(".", &lines)).start();
    let unshared = a("example.org").option(8, &[0, 1, 24, 0, 10, 0, 0]);
    assert_eq!(server.ask(&unshared).rcode(), ResponseCode::ServFail);
    assert!(server.metric("doorstep_shed_queries_total") >= 1.0);
    assert_eq!(server.ask(&a("host.lan")).data(), ["192.0.2.1"]);
}
