//! What keeps a forged or mistaken reply out of the cache.

use std::collections::{HashMap, HashSet};
use std::net::UdpSocket;

use hickory_proto::op::MessageType;
use hickory_proto::rr::DNSClass;

use crate::support::*;

const STRAYS: &str = "doorstep_upstream_stray_replies_total";

fn forged(query: &Message) -> Message {
    answer(query, [address("192.0.2.66")])
}

/// Replies that are each wrong in one way.
fn near_misses(query: &Message) -> Vec<Vec<u8>> {
    let changes: [fn(&mut Message); 7] = [
        |reply| reply.metadata.id ^= 0x0100,
        |reply| reply.queries[0].name = name("exbmple.org"),
        |reply| reply.queries[0].query_type = RecordType::AAAA,
        |reply| reply.queries[0].query_class = DNSClass::CH,
        |reply| reply.queries.clear(),
        |reply| (reply.queries, reply.metadata.response_code) = (Vec::new(), ResponseCode::NXDomain),
        |reply| reply.metadata.message_type = MessageType::Query,
    ];
    let changed = changes.map(|change| {
        let mut reply = forged(query);
        change(&mut reply);
        reply.bytes()
    });
    let whole = forged(query).bytes();
    let mut points_at_itself = whole.clone();
    points_at_itself[whole.len() - 15] = (whole.len() - 16) as u8;
    let cut = [0, 2, 12, whole.len() - 1].map(|length| whole[..length].to_vec());
    [&changed[..], &cut, &[points_at_itself]].concat()
}

#[test]
fn f10_a_wrong_or_malformed_reply_neither_ends_the_wait_nor_marks_the_upstream_down() {
    for transport in ["", "force_tcp"] {
        let upstream = Upstream::serial(|asked| {
            Reaction::bytes([near_misses(&asked.query), vec![right_answer(&asked.query).bytes()]].concat())
        });
        let options = format!("max_fails 1\nfailfast_all_unhealthy_upstreams\n{transport}");
        let server = Doorstep::serve(&upstream.forward(&options));
        assert!((0..5).all(|_| server.ask(&a("example.org")).is_right()));
        assert!(server.metric(STRAYS) >= 5.0 * 12.0);
        assert_eq!(server.metric("coredns_proxy_healthcheck_failures_total"), 0.0);
    }
}

#[test]
fn f10_late_and_reordered_replies_reach_their_own_queries() {
    let upstream = Upstream::concurrent(|asked| Reaction::right(asked).after_ms(rand::random_range(0..120)));
    for transport in ["", "force_tcp"] {
        let server = Doorstep::serve(&upstream.forward(transport));
        let client = server.client();
        for round in 0..4 {
            (0..50).for_each(|number| client.send(&a(&format!("{round}-{number}.test")).id(number)));
            for reply in (0..50).map(|_| client.receive()) {
                assert!(reply.is_right() && reply.asked_name() == format!("{round}-{}.test", reply.metadata.id));
            }
        }
    }
}

#[test]
fn upstream_sockets_are_connected_so_no_other_address_or_port_reaches_them() {
    let upstream = Upstream::silent();
    let server = Doorstep::serve(&upstream.forward("read_timeout 30s"));
    let client = server.client();
    client.send(&a("example.org"));
    let asked = upstream.await_query("example");
    for other in [(upstream.address.ip(), 0), (own_address().into(), upstream.address.port())] {
        UdpSocket::bind(other).unwrap().send_to(&forged(&asked.query).bytes(), asked.peer).unwrap();
    }
    upstream.socket.send_to(&right_answer(&asked.query).bytes(), asked.peer).unwrap();
    assert!(client.receive().is_right());
    assert_eq!(server.metric(STRAYS), 0.0, "the kernel drops them");
}

#[test]
fn ports_and_ids_are_random_and_a_socket_serves_at_most_64_queries() {
    let upstream = Upstream::healthy();
    let server = Doorstep::serve(&upstream.forward(""));
    let client = server.client();
    assert!((0..640).all(|number| client.ask(&a(&format!("name{number}.test")).id(7)).is_right()));
    let asked = upstream.asked("name");

    let mut uses = HashMap::<u16, usize>::new();
    asked.iter().for_each(|asked| *uses.entry(asked.peer.port()).or_default() += 1);
    // The kernel may by chance draw a port twice.
    assert!(uses.values().filter(|&&count| count > 64).count() <= 1 && uses.len() >= 9, "{uses:?}");
    assert!(uses.keys().max().unwrap() - uses.keys().min().unwrap() > 2000, "{uses:?}");

    let ids: Vec<_> = asked.iter().map(|asked| asked.query.metadata.id).collect();
    let steps: HashSet<_> = ids.windows(2).map(|pair| pair[1].wrapping_sub(pair[0])).collect();
    assert!(steps.len() > 600);
    assert!((0..16).all(|bit| (220..460).contains(&ids.iter().filter(|&id| id >> bit & 1 == 1).count())));

    let other = Upstream::healthy();
    let second_server = Doorstep::serve(&other.forward(""));
    assert!((0..4).all(|_| second_server.ask(&a("name.test")).is_right()));
    assert!(other.asked("").iter().zip(&ids).any(|(asked, id)| asked.query.metadata.id != *id), "a fixed seed");
}

#[test]
fn an_upstream_socket_serves_for_one_second_and_is_then_closed() {
    let upstream = Upstream::healthy();
    let server = Doorstep::serve(&upstream.forward(""));
    for name in ["first", "second", "third"] {
        assert!(server.ask(&a(name)).is_right());
        sleep_ms(if name == "third" { 0 } else { 1020 });
    }
    let [first, second, third] = ["first", "second", "third"].map(|name| upstream.await_query(name).peer);
    assert!(first != second || second != third);
    eventually("its port is free", || UdpSocket::bind(third).is_ok());
}

#[test]
fn one_question_has_one_exchange_whatever_comes_with_it() {
    let (upstream, gate) = Upstream::gated();
    let server = Doorstep::serve(&format!("cache\n{}", upstream.forward("read_timeout 30s")));
    let client = server.client();
    for number in 0..20_u8 {
        client.send(&a(if number % 2 == 0 { "slow.test" } else { "SLOW.Test" }));
        client.send(&a("slow.test").edns(600 + u16::from(number)));
        client.send(&a("slow.test").option(10, &[number; 8]));
        client.send(&a("slow.test").option(65_001 + u16::from(number), &[number]));
    }
    eventually("all but one have joined", || server.metric("doorstep_upstream_shared_total") == 79.0);
    gate.open();
    assert!((0..80).all(|_| client.receive().is_right()));
    assert!(upstream.asked("slow").len() <= 2);
}

#[test]
fn a_clients_own_options_do_not_choose_what_is_cached_for_all() {
    let upstream = Upstream::healthy();
    let server = Doorstep::serve(&format!("cache\n{}", upstream.forward("")));
    assert!(server.ask(&a("example.org").option(65_001, b"steer").option(10, &[1; 8])).is_right());
    assert!(upstream.await_query("example").query.edns.unwrap().options().as_ref().is_empty());
}
