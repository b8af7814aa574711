use crate::testing::Fixture;

#[test]
fn localhost_and_its_stand_ins_are_the_loopback_address() {
    let server = Fixture::new("local");
    assert_eq!(server.ask("localhost A").answer, ["localhost. 604800 IN A 127.0.0.1"]);
    assert_eq!(server.ask("app.localhost AAAA").answer, ["app.localhost. 604800 IN AAAA ::1"]);
    assert_eq!(server.ask("localhost.example.org A").answer, ["localhost.example.org. 604800 IN A 127.0.0.1"]);
    assert_eq!(server.ask("localhost NS").answer, ["localhost. 604800 IN NS localhost."]);
    assert_eq!(server.ask("app.localhost NS").authority.len(), 1);
    assert_eq!(server.ask("localhosts A").rcode, "SERVFAIL");
    assert_eq!(Fixture::new("local {\nlocalhost_prefix off\n}").ask("localhost.example.org A").rcode, "SERVFAIL");
}

#[test]
fn the_reverse_zones_hold_one_name() {
    let server = Fixture::new("local");
    assert_eq!(server.ask("1.0.0.127.in-addr.arpa PTR").answer, ["1.0.0.127.in-addr.arpa. 604800 IN PTR localhost."]);
    assert_eq!(server.ask("1.0.0.127.in-addr.arpa A").rcode, "NOERROR");
    assert_eq!(server.ask("0.in-addr.arpa SOA").answer.len(), 1);
    let denial = server.ask("2.0.0.127.in-addr.arpa PTR");
    assert_eq!(denial.rcode, "NXDOMAIN");
    assert_eq!(denial.authority, ["127.in-addr.arpa. 604800 IN SOA localhost. root.localhost. 1 0 0 0 604800"]);
}
