use std::cell::RefCell;
use std::rc::Rc;

use doorstep_server::Request;

use super::serve;
use crate::testing::{Reply, upstream};

/// The request as an upstream that echoes its options saw it, and the reply.
fn exchange(rules: &str, query: &str) -> (Request, Reply) {
    let (fixture, seen) = (serve(rules), Rc::new(RefCell::new(None)));
    let keep = seen.clone();
    upstream(move |request, answer| {
        answer.options = request.query.options.clone();
        keep.replace(Some(request.clone()));
    });
    let reply = fixture.ask(&format!("a.b A {query}"));
    (seen.take().unwrap(), reply)
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

#[test]
fn what_a_rule_adds_goes_upstream_and_into_the_key() {
    for (rule, query, wire) in [
        ("local set 0xffee abcd", "", "ffee000461626364"),
        ("local append 65518 0x0aFF", "", "ffee00020aff"),
        ("local replace 0100 x", "+option=64:00", "0040000178"),
        ("local set 1 {qname}", "", "00010004612e622e"),
        ("local set 1 {qtype}", "", "000100020001"),
        ("local set 1 {client_ip}", "", "000100040a000009"),
        ("local set 1 {client_port}", "", "000100020fa0"),
        ("local set 1 {server_ip}", "", "000100047f000001"),
        ("local set 1 {server_port}", "", "000100020035"),
        ("local set 1 {protocol}", "+tcp", "00010003746370"),
        ("nsid set", "+option=3:01", "00030000"),
        ("subnet set 20 56", "+from=10.1.255.9:1 +option=8:00010000", "00080007000114000a01f0"),
        ("subnet set 0 0", "", "0008000400010000"),
        ("subnet append 24 32", "+from=[2001:db8::1]:1", "000800080002200020010db8"),
    ] {
        let (request, _) = exchange(&format!("edns0 {rule}"), query);
        assert_eq!([hex(request.query.options.as_wire()), hex(&request.variant)], [wire; 2], "{rule}");
        assert!(request.query.edns.is_some() && !request.has_own_subnet, "{rule}");
    }
}

#[test]
fn a_rule_that_does_not_apply_does_not_stop() {
    for (rule, query) in [("subnet append 8 8", "+option=8:00010000"), ("nsid replace", ""), ("local set 1 {a/b}", "")]
    {
        let (request, _) = exchange(&format!("edns0 {rule}\ntype A MX"), query);
        assert_eq!((request.rtype().to_string().as_str(), request.variant.len()), ("MX", 0), "{rule}");
        assert_eq!((request.has_own_subnet, request.query.edns.is_some()), (!query.is_empty(), !query.is_empty()));
    }
}

#[test]
fn unset_removes_the_clients_option_and_an_earlier_rules() {
    let rules = "continue edns0 local set 7 a\ncontinue edns0 local unset 7\nedns0 subnet unset";
    let (request, _) = exchange(rules, "+option=8:00010000 +option=8:00010000");
    assert!(request.query.options.is_empty() && request.variant.is_empty() && !request.has_own_subnet);
}

#[test]
fn a_client_cannot_crowd_an_option_out() {
    let query = format!("+option=9:{}", "00".repeat(2038));
    let (request, _) = exchange("continue edns0 local set 1 a\nedns0 local set 2 b", &query);
    assert_eq!(hex(request.query.options.as_wire()), "00010001610002000162");
}

#[test]
fn revert_hides_the_change_from_the_client() {
    for (rules, query, wire) in [
        ("edns0 local set 1 a", "+do", "0001000161"),
        ("edns0 local set 1 a revert", "+do", ""),
        ("edns0 subnet set 24 56 revert", "+option=8:00010000", "0008000400010000"),
        ("continue edns0 local set 1 a\nedns0 local replace 1 b revert", "+do", "0001000161"),
    ] {
        assert_eq!(hex(exchange(rules, query).1.options.as_wire()), wire, "{rules}");
    }
}

#[test]
fn a_client_without_edns_gets_no_opt_record() {
    assert_eq!(exchange("edns0 nsid set", "").1.bytes[10..12], [0, 0]);
}
