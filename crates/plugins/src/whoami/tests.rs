use crate::testing::Fixture;

#[test]
fn the_client_learns_its_end() {
    let server = Fixture::new("whoami");
    assert_eq!(server.ask("a.test MX").additional, ["a.test. 0 IN A 10.0.0.9", "_udp.a.test. 0 IN SRV 0 0 4000 ."]);
    assert_eq!(server.ask(". A +tcp +from=[fd00::1]:7").additional, [". 0 IN AAAA fd00::1", "_tcp. 0 IN SRV 0 0 7 ."]);
    assert_eq!(server.ask(&format!("{} A", "a.".repeat(127))).additional.len(), 1);
}
