//! What the cache keeps, for how long, and for whom.

use hickory_proto::rr::Record;

use crate::support::*;

const CLIENT_SUBNET: u16 = 8;

#[test]
fn f16_a_new_name_is_found_once_the_short_denial_is_over() {
    let upstream = Upstream::serial(|asked| denial(&asked.query, ResponseCode::NXDomain).into());
    let server = Doorstep::serve(&format!("cache {{\nsuccess 9984 30\ndenial 9984 5\n}}\n{}", upstream.forward("")));
    for _miss_and_hit in 0..2 {
        let reply = server.ask(&a("new.test"));
        assert!(reply.rcode() == ResponseCode::NXDomain && reply.authorities[0].ttl <= 5);
    }
    assert_eq!(server.metric("coredns_cache_entries type=\"denial\""), 1.0);
    upstream.set_script(Reaction::right);
    sleep_ms(5050);
    assert!(server.ask(&a("new.test")).is_right());
}

#[test]
fn f17_a_stale_answer_is_served_while_refreshes_fail_and_the_new_one_once_they_work() {
    let upstream = Upstream::serial(|asked| answer(&asked.query, [address("192.0.2.1")]).into());
    let lines = |mode| format!("cache 1 {{\nserve_stale 1h {mode}\n}}\n{}", upstream.forward(""));
    let server = Launch::new(&["immediate", "verify"].map(|mode| block(mode, &lines(mode))).concat()).start();
    let served = || ["name.immediate", "name.verify"].map(|name| server.ask(&a(name)).data().concat());
    assert_eq!(served(), ["192.0.2.1"; 2]);
    sleep_ms(1050);

    for rcode in [ResponseCode::ServFail, ResponseCode::Refused] {
        upstream.set_script(move |asked| reply(&asked.query, rcode).into());
        let before = upstream.asked("name.immediate").len();
        eventually("several refreshes have failed", || {
            assert_eq!(served(), ["192.0.2.1"; 2]);
            upstream.asked("name.immediate").len() > before + 3
        });
    }
    upstream.set_script(|asked| answer(&asked.query, [address("192.0.2.2")]).into());
    eventually("the new answer is served", || served() == ["192.0.2.2"; 2]);
}

#[test]
fn f18_an_answer_to_a_client_subnet_is_neither_stored_nor_shared() {
    let gate = Gate::default();
    let held = gate.clone();
    let upstream = Upstream::serial(move |asked| {
        // The subnet is the last thing in the query.
        let network = asked.query.edns.as_ref().map_or(0, |_| *asked.query.bytes().last().unwrap());
        Reaction::from(answer(&asked.query, [address(&format!("192.0.2.{network}"))])).behind(&held)
    });
    let server = Doorstep::serve(&format!("cache\n{}", upstream.forward("read_timeout 30s")));
    let from_network = |network| a("cdn.test").option(CLIENT_SUBNET, &[0, 1, 24, 0, 10, 0, network]);
    let queries = [from_network(1), from_network(1), from_network(2), a("cdn.test")];
    let clients = queries.each_ref().map(|query| (server.client(), query));
    clients.iter().for_each(|(client, query)| client.send(query));
    eventually("all wait", || server.metric("coredns_cache_misses_total") == 4.0);
    gate.open();
    let expected = ["192.0.2.1", "192.0.2.1", "192.0.2.2", "192.0.2.0"];
    assert_eq!(clients.map(|(client, _)| client.receive().data().concat()), expected);
    assert_eq!(queries.map(|query| server.ask(&query).data().concat()), expected);
    assert_eq!(server.ask(&a("cdn.test")).data(), ["192.0.2.0"]);
    assert_eq!(server.metric("doorstep_upstream_shared_total"), 0.0);
}

#[test]
fn f10_formerr_is_never_cached() {
    let upstream = Upstream::serial(|asked| denial(&asked.query, ResponseCode::FormErr).into());
    let server = Doorstep::serve(&format!("cache\n{}", upstream.forward("")));
    assert_eq!(server.ask(&a("example.org")).rcode(), ResponseCode::FormErr);
    upstream.set_script(Reaction::right);
    assert!(server.ask(&a("example.org")).is_right());
}

#[test]
fn an_answer_fetched_with_cd_never_serves_a_query_without_it() {
    let gate = Gate::default();
    let held = gate.clone();
    let upstream = Upstream::serial(move |asked| match asked.query.metadata.checking_disabled {
        true => Reaction::right(asked).behind(&held),
        false => reply(&asked.query, ResponseCode::ServFail).into(),
    });
    let server = Doorstep::serve(&format!("cache {{\nservfail 0s\n}}\n{}", upstream.forward("read_timeout 30s")));
    let (client, mut unchecked) = (server.client(), a("bogus.test"));
    unchecked.metadata.checking_disabled = true;
    client.send(&unchecked);
    upstream.await_query("bogus");
    assert_eq!(server.ask(&a("bogus.test")).rcode(), ResponseCode::ServFail, "while it is being fetched");
    gate.open();
    assert!(client.receive().is_right());
    assert_eq!(server.ask(&a("bogus.test")).rcode(), ResponseCode::ServFail, "once it is stored");
}

#[test]
fn extra_records_answer_nothing_else() {
    let upstream = Upstream::serial(|asked| {
        let (mut reply, planted) =
            (right_answer(&asked.query), Record::from_rdata(name("bank.test"), TTL, address("192.0.2.66")));
        if asked.name == "other.test" {
            reply.add_answer(planted.clone()).add_authority(planted.clone()).add_additional(planted);
        }
        reply.into()
    });
    let server = Doorstep::serve(&format!("cache\n{}", upstream.forward("")));
    assert_eq!(server.ask(&a("other.test")).answers.len(), 2);
    assert!(server.ask(&a("bank.test")).is_right());
}

#[test]
fn acl_sees_the_rewritten_name_and_runs_on_hits() {
    let (upstream, launch) = (Upstream::healthy(), Launch::new(""));
    let (insider, outsider) = (Client::new(launch.dns()), Client::new(launch.dns()));
    let acl = format!("acl secret.test {{\nallow net {}\nblock\n}}", insider.address());
    let lines = format!("rewrite name public.test secret.test\n{acl}\ncache\n{}", upstream.forward(""));
    let _server = launch.file("Corefile", &block(".", &lines)).start();
    for name in ["public.test", "secret.test"] {
        assert_eq!(insider.ask(&a(name)).data(), [address_of("secret.test").to_string()]);
        assert_eq!(outsider.ask(&a(name)).rcode(), ResponseCode::Refused);
    }
}
