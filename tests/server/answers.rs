//! The shape of answers: EDNS, size, compression, and AAAA on clusters without IPv6.

use hickory_proto::rr::rdata::CNAME;
use hickory_proto::rr::{RData, Record};

use crate::support::*;

const LONG_NAME: &str = "a-headless-service-with-a-long-name.some-namespace.svc.cluster.local";

fn many_addresses(query: &Message, count: u8) -> Message {
    answer(query, (0..count).map(|last| address(&format!("192.0.2.{last}"))))
}

/// Cuts its answer of 60 addresses to what a datagram may hold, as a server should.
fn truncating(asked: &Asked) -> Reaction {
    let whole = many_addresses(&asked.query, 60);
    let fits = asked.connection.is_some() || whole.bytes().len() <= asked.query.max_payload().into();
    if fits { whole } else { whole.truncate() }.into()
}

#[test]
fn f11_a_query_without_opt_is_forwarded_and_answered_without_one() {
    let upstream = Upstream::serial(|asked| right_answer(&asked.query).edns(4096).into());
    let server = Doorstep::serve(&format!("cache\n{}", upstream.forward("")));
    for _miss_and_hit in 0..2 {
        let reply = server.ask(&a("plain.test"));
        assert!(reply.is_right() && reply.edns.is_none());
    }
    assert!(upstream.await_query("plain").query.edns.is_none());

    assert!(server.ask(&a("plain.test").edns(1232)).edns.is_some());
    assert!(server.ask(&a("edns.test").edns(1232)).edns.is_some());
    assert!(server.ask(&a("edns.test")).edns.is_none());
}

#[test]
fn f12_an_oversized_datagram_becomes_tc_and_tcp_gets_everything() {
    // The second is longer than any datagram that Doorstep reads whole.
    for strings in [3, 20] {
        let upstream = Upstream::serial(move |asked| long_answer(&asked.query, strings).into());
        let server = Doorstep::serve(&format!("cache\n{}", upstream.forward("")));
        let (client, query) = (server.client(), query("long.test", RecordType::TXT));
        client.send(&query);
        let bytes = client.receive_bytes();
        let reply = Message::from_vec(&bytes).unwrap();
        assert!(bytes.len() <= 512 && reply.metadata.truncation && reply.rcode() == ResponseCode::NoError);
        assert_eq!(client.connect().ask(&query).answers, long_answer(&query, strings).answers);
    }
}

#[test]
fn a_datagram_that_was_cut_without_tc_sends_the_client_to_tcp() {
    let upstream = Upstream::serial(|asked| {
        let mut bytes = many_addresses(&asked.query, 60).bytes();
        bytes.truncate(if asked.connection.is_none() { 512 } else { usize::MAX });
        Reaction::bytes(vec![bytes])
    });
    let server = Doorstep::serve(&format!("cache\n{}", upstream.forward("")));
    assert!(server.ask(&a("many.test")).metadata.truncation);
    assert_eq!(server.client().connect().ask(&a("many.test")).answers.len(), 60);
}

#[test]
fn f12_clients_that_share_a_truncated_exchange_each_get_what_they_can_take() {
    let gate = Gate::default();
    let held = gate.clone();
    let upstream = Upstream::serial(move |asked| truncating(asked).behind(&held));
    let server = Doorstep::serve(&format!("cache\n{}", upstream.forward("read_timeout 30s")));
    let (plain, roomy) = (server.client(), server.client());
    plain.send(&a("many.test"));
    upstream.await_query("many");
    let connection = plain.connect();
    connection.send(&a("many.test"));
    roomy.send(&a("many.test").edns(1232));
    eventually("all share one exchange", || server.metric("doorstep_upstream_shared_total") == 2.0);
    gate.open();
    assert!(plain.receive().metadata.truncation);
    for reply in [connection.receive(), roomy.receive()] {
        assert_eq!((reply.answers.len(), reply.metadata.truncation), (60, false));
    }
}

#[test]
fn a_truncated_reply_is_not_cached() {
    let upstream = Upstream::serial(truncating);
    let server = Doorstep::serve(&format!("cache\n{}", upstream.forward("")));
    assert!(server.ask(&a("many.test")).metadata.truncation);
    assert_eq!(server.client().connect().ask(&a("many.test")).answers.len(), 60);
}

#[test]
fn f13_names_stay_compressed_on_both_transports_for_misses_and_hits() {
    let upstream = Upstream::serial(|asked| many_addresses(&asked.query, 22).into());
    let server = Doorstep::serve(&format!("loadbalance\ncache\n{}", upstream.forward("force_tcp")));
    let client = server.client();
    let connection = client.connect();
    for first in ["udp", "tcp"] {
        let query = a(&format!("{first}.{LONG_NAME}"));
        let over_udp = || (client.send(&query), client.receive_bytes().len()).1;
        let over_tcp = || (connection.send(&query), connection.receive_bytes().len()).1;
        let lengths = if first == "udp" { [over_udp(), over_tcp()] } else { [over_tcp(), over_udp()] };
        assert_eq!(lengths, [many_addresses(&query, 22).bytes().len(); 2]);
    }
}

#[test]
fn the_clients_spelling_comes_back_on_misses_and_hits() {
    let upstream = Upstream::healthy();
    let server = Doorstep::serve(&format!("cache\n{}", upstream.forward("")));
    for spelling in ["wWw.ExAmPlE.oRg.", "WWW.example.ORG."] {
        assert_eq!(server.ask(&a(spelling)).queries[0].name.to_ascii(), spelling);
    }
    assert_eq!(server.metric("coredns_cache_hits_total"), 1.0);
}

#[test]
fn f14_no_aaaa_query_goes_upstream_from_any_block() {
    let upstream = Upstream::healthy();
    let lines = |options| format!("cache\ntemplate IN AAAA {{\nrcode NOERROR\n}}\n{}", upstream.forward(options));
    let server = Launch::new(&(block("cluster.local", &lines("force_tcp")) + &block(".", &lines("")))).start();
    for name in ["db.team.svc.cluster.local", "example.org"].repeat(2) {
        let reply = server.ask(&query(name, RecordType::AAAA));
        assert_eq!((reply.rcode(), reply.answers.len()), (ResponseCode::NoError, 0));
        assert!(server.ask(&a(name)).is_right());
    }
    assert!(upstream.asked("").iter().all(|asked| asked.query.queries[0].query_type == RecordType::A));
}

#[test]
fn f15_a_cached_denial_of_one_type_never_answers_another() {
    let upstream = Upstream::serial(|asked| match asked.query.queries[0].query_type {
        RecordType::AAAA => denial(&asked.query, ResponseCode::NXDomain).into(),
        _ => Reaction::right(asked),
    });
    let server = Doorstep::serve(&format!("cache\n{}", upstream.forward("")));
    for _miss_and_hit in 0..2 {
        assert_eq!(server.ask(&query("example.org", RecordType::AAAA)).rcode(), ResponseCode::NXDomain);
        assert!(server.ask(&a("example.org")).is_right());
    }
    assert_eq!(server.metric("coredns_cache_hits_total"), 2.0);
}

#[test]
fn f19_a_rewritten_chain_links_up_on_hits_too() {
    let upstream = Upstream::serial(|asked| {
        let mut reply = answer(&asked.query, [RData::CNAME(CNAME(name("target.inside")))]);
        reply.add_answer(Record::from_rdata(name("target.inside"), TTL, address("192.0.2.1")));
        reply.into()
    });
    let rules = r"name regex (.*)\.outside {1}.inside
        answer name (.*)\.inside {1}.outside
        answer value (.*)\.inside {1}.outside";
    let server = Doorstep::serve(&format!("rewrite stop {{\n{rules}\n}}\ncache\n{}", upstream.forward("")));
    let chain = |name| -> Vec<_> {
        server.ask(&a(name)).answers.iter().map(|record| format!("{} {}", record.name, record.data)).collect()
    };
    for _miss_and_hit in 0..2 {
        assert_eq!(chain("alias.outside"), ["alias.outside. target.outside.", "target.outside. 192.0.2.1"]);
    }
    assert_eq!(chain("alias.inside"), ["alias.inside. target.inside.", "target.inside. 192.0.2.1"]);
    assert_eq!(server.metric("coredns_cache_hits_total"), 2.0);
}
