// src/tests.rs
use doorstep::plugin::testing::{Fixture, asked, upstream};

#[test]
fn only_its_zones_are_denied() {
    upstream(|_request, _answer| {});
    let server = Fixture::serve(crate::registry(), ". {\n deny ads.example\n mock\n}", &[]);
    assert_eq!(server.ask("www.ads.example A").rcode, "NXDOMAIN");
    assert_eq!(server.ask("www.example A").rcode, "NOERROR");
    assert_eq!(asked(), ["www.example. A"]);
}
