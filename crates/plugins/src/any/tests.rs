use crate::testing::{Fixture, refusal};

#[test]
fn only_any_is_answered() {
    let server = Fixture::new("any\nwhoami");
    assert_eq!(server.ask("a.test ANY").answer, ["a.test. 8482 IN HINFO ANY obsoleted See RFC 8482"]);
    assert!(server.ask("a.test HINFO").answer.is_empty());
    assert_eq!(refusal("any example.org").0, "example.org");
}
