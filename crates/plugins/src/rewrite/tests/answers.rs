use doorstep_wire::{Name, Rcode, Record, Rtype, Section};

use super::serve;
use crate::testing::{Fixture, asked, upstream};

/// Names that begin with `www` are aliases of `edge` beside them, and those under `gone` do not exist.
fn with_aliases(lines: &str) -> Fixture {
    upstream(|request, answer| {
        let mut name = request.name().clone();
        if name.to_string().starts_with("www") {
            let target = Name::under(["edge"], &name.parent().unwrap()).unwrap();
            answer.push(Section::Answer, &Record::new(name, Rtype::CNAME, 30, target.as_wire()));
            name = target;
        }
        match name.labels().last().unwrap() {
            b"gone" => answer.set_rcode(Rcode::NXDOMAIN),
            b"broken" => answer.set_rcode(Rcode::REFUSED),
            _ => answer.push(Section::Answer, &Record::address(name.clone(), 30, [192, 0, 2, 1].into())),
        }
    });
    Fixture::new(&format!("{lines}\nmock"))
}

const LINKED: [&str; 2] = ["www.corp. 30 IN CNAME edge.corp.", "edge.corp. 30 IN A 192.0.2.1"];
const EXPLICIT: &str = r"rewrite stop {
    name regex (.*)\.corp {1}.local
    answer name (.*)\.local {1}.corp
    answer value (.*)\.local {1}.corp
}";

#[test]
fn f19_a_rewritten_chain_links_up() {
    for rule in [
        EXPLICIT,
        r"rewrite name regex (.*)\.corp {1}.local answer name (.*)\.local {1}.corp value (.*)\.local {1}.corp",
        "rewrite name suffix .corp .local answer auto",
        "rewrite name suffix .corp .local answer name auto",
    ] {
        assert_eq!(with_aliases(rule).ask("www.corp A").answer, LINKED, "{rule}");
    }
}

#[test]
fn f19_the_chain_links_up_on_cache_hits_too() {
    let fixture = with_aliases(&format!("{EXPLICIT}\ncache"));
    let without_ttls = |query| fixture.ask(query).answer.join(" ").replace(char::is_numeric, "");
    let fresh = without_ttls("www.corp A");
    assert_eq!(fresh, LINKED.join(" ").replace(char::is_numeric, ""));
    assert_eq!(without_ttls("www.corp A"), fresh);
    assert_eq!(without_ttls("www.local A"), fresh.replace("corp", "local"));
    assert_eq!(asked(), ["www.local. A"]);
}

#[test]
fn auto_maps_the_new_name_and_those_below_it_in_all_sections() {
    let fixture = serve("name old.test new.test");
    upstream(|request, answer| {
        let [below, beside] = ["a.new.test", "anew.test"].map(|name| name.parse::<Name>().unwrap());
        answer.push(Section::Answer, &Record::srv(request.name().clone(), 5, 0, 1, 80, &below));
        answer.push(Section::Authority, &Record::new(request.name().clone(), Rtype::NS, 5, beside.as_wire()));
        answer.push(Section::Additional, &Record::address(below, 5, [192, 0, 2, 1].into()));
    });
    let reply = fixture.ask("old.test SRV");
    assert_eq!(
        [reply.answer, reply.authority, reply.additional].concat(),
        ["old.test. 5 IN SRV 0 1 80 a.old.test.", "old.test. 5 IN NS anew.test.", "a.old.test. 5 IN A 192.0.2.1"]
    );
}

#[test]
fn without_answer_options_records_keep_the_new_name() {
    assert_eq!(serve("name suffix .a .longer").ask("x.a A").answer, ["x.longer. 300 IN A 192.0.2.1"]);
}

#[test]
fn ttls_are_set_or_clamped_by_the_first_rule_last() {
    for (rules, ttl) in [
        ("ttl a.test 15", 15),
        ("ttl b.test 15", 300),
        ("ttl prefix a -60", 60),
        ("ttl suffix test 400-", 400),
        ("ttl substring .te 1", 300),
        (r"ttl regex \.te 100-500", 300),
        ("continue ttl a.test 7\nttl a.test 9", 7),
        ("continue name a.test b.test\nttl b.test 9", 9),
    ] {
        assert_eq!(serve(rules).ask("a.test A").answer, [format!("a.test. {ttl} IN A 192.0.2.1")], "{rules}");
    }
}

#[test]
fn an_rcode_changes_also_where_the_failure_is_local() {
    let fixture = with_aliases("rewrite rcode suffix a.gone nxdomain 0\nrewrite rcode b.broken 3 0");
    let rcodes = ["a.gone A", "b.gone A", "b.broken A"].map(|query| fixture.ask(query).rcode);
    assert_eq!(rcodes, ["NOERROR", "NXDOMAIN", "REFUSED"]);
    assert_eq!(Fixture::new("rewrite rcode regex . SERVFAIL NOERROR").ask("a AAAA").rcode, "NOERROR");
}

#[test]
fn a_cname_rule_follows_the_new_target() {
    for rule in ["edge.gone edge.cdn", "suffix .gone .cdn", "substring gone cdn", r"regex (.*)\.GONE\. {1}.cdn."] {
        let fixture = with_aliases(&format!("rewrite continue name site www.gone\nrewrite cname {rule}"));
        let reply = fixture.ask("site A");
        assert_eq!(reply.answer, ["site. 30 IN CNAME edge.cdn.", "edge.cdn. 30 IN A 192.0.2.1"], "{rule}");
        assert_eq!(reply.rcode, "NOERROR");
        assert_eq!(fixture.ask("www.corp A").answer, LINKED);
        assert_eq!(asked(), ["www.gone. A", "edge.cdn. A", "www.corp. A"]);
    }
}

#[test]
fn rules_on_both_sides_of_a_cname_rule_are_undone_in_order() {
    let rules = "rewrite continue ttl www.gone 7\nrewrite continue cname edge.gone edge.cdn\n\
        rewrite continue cname other.gone a.broken\nrewrite ttl www.gone 9";
    let reply = with_aliases(rules).ask("www.gone A");
    assert_eq!(reply.answer, ["www.gone. 7 IN CNAME edge.cdn.", "edge.cdn. 7 IN A 192.0.2.1"]);
}

#[test]
fn a_new_target_that_is_missing_broken_or_a_loop_shows_in_the_rcode() {
    for (target, rcode) in [("a.gone", "NXDOMAIN"), ("a.broken", "SERVFAIL"), ("www.corp", "SERVFAIL")] {
        assert_eq!(with_aliases(&format!("rewrite cname edge.corp {target}")).ask("www.corp A").rcode, rcode);
    }
}
