use std::time::Instant;

use doorstep_server::{Job, Served, Transport};
use doorstep_wire::{Flag, Name, Query, Question, Rcode, Record, Rtype, Section};

use crate::testing::{Fixture, asked, load, refusal, upstream};

/// The first label says how a name behaves.
fn serve(lines: &str) -> Fixture {
    upstream(|request, answer| {
        let name = request.name().clone();
        let address = |text: &str| Record::address(name.clone(), 300, text.parse().unwrap());
        match (name.labels().next().unwrap(), request.rtype()) {
            (b"missing", _) => answer.set_rcode(Rcode::NXDOMAIN),
            (b"broken", _) | (b"half", Rtype::AAAA) => answer.set_rcode(Rcode::SERVFAIL),
            (_, Rtype::A) => answer.push(Section::Answer, &address("192.0.2.33")),
            (b"dual", _) => answer.push(Section::Answer, &address("2001:db8::1")),
            (b"big", _) => answer.set_flag(Flag::Truncated, true),
            _ => answer.push(Section::Authority, &Record::soa(Name::root(), 60, &name, &name, [60; 5])),
        }
    });
    Fixture::new(&format!("{lines}\nmock"))
}

#[test]
fn only_names_without_aaaa_are_translated_and_only_for_ipv6_clients() {
    let server = serve("dns64");
    let ask = |name: &str| server.ask(&format!("{name} AAAA +from=[fd00::1]:1"));
    assert_eq!(ask("missing").rcode, "NXDOMAIN");
    assert_eq!(ask("dual").answer, ["dual. 300 IN AAAA 2001:db8::1"]);
    assert_eq!(ask("big").flags, "qr tc rd ra");
    assert!(server.ask("old AAAA").answer.is_empty());
    assert!(asked().iter().all(|question| question.ends_with("AAAA")));
    assert_eq!(ask("old").answer, ["old. 60 IN AAAA 64:ff9b::c000:221"]);
    assert_eq!(ask("half").answer, ["half. 300 IN AAAA 64:ff9b::c000:221"]);
    assert_eq!(ask("broken").rcode, "SERVFAIL");
}

#[test]
fn addresses_are_embedded_as_in_rfc_6052() {
    for (prefix, address) in [
        ("2001:db8::/32", "2001:db8:c000:221::"),
        ("2001:db8:100::/40", "2001:db8:1c0:2:21::"),
        ("2001:db8:122:300::/56", "2001:db8:122:3c0:0:221::"),
        ("2001:db8:122:344::/64", "2001:db8:122:344:c0:2:2100:0"),
    ] {
        let server = serve(&format!("dns64 {{\nprefix {prefix}\ntranslate_all\nallow_ipv4\n}}"));
        assert_eq!(server.ask("dual AAAA").answer, [format!("dual. 300 IN AAAA {address}")]);
    }
}

#[test]
fn a_prefix_must_have_room_for_an_address() {
    for prefix in ["64:ff9b::/104", "64:ff9b::/33", "10.0.0.0/32", "64:ff9b::"] {
        assert_eq!(refusal(&format!("dns64 {prefix}")).0, prefix);
    }
}

#[test]
fn only_a_hit_that_needs_translating_waits() {
    let loaded = load(". {\ndns64\ncache\nhosts /none {\nfd00::7 dual\n192.0.2.7 old\n}\n}", &[]);
    let (_, router) = loaded.config.routers().pop_first().unwrap();
    let waits = |name: &str| {
        let (mut message, mut job) = (Vec::new(), Job::take());
        Query::new(Question::new(name.parse().unwrap(), Rtype::AAAA)).write(1, u16::MAX, &mut message);
        job.set_ends(Transport::Udp, "[fd00::1]:1".parse().unwrap(), "[fd00::2]:53".parse().unwrap());
        matches!(job.serve(&router, &message, Instant::now()), Served::Later(_))
    };
    assert_eq!(["dual", "dual", "old"].map(waits), [false, false, true]);
}

#[test]
fn the_target_of_an_alias_is_translated_and_the_cache_keeps_what_the_upstream_said() {
    let server = serve("dns64\ncache\ntemplate IN AAAA alias {\nanswer \"alias 9 CNAME old\"\n}");
    for _ in 0..2 {
        let reply = server.ask("alias AAAA +from=[fd00::1]:1");
        assert!(reply.answer[1].ends_with("AAAA 64:ff9b::c000:221"), "{reply:?}");
    }
    assert!(server.ask("old AAAA").answer.is_empty());
}
