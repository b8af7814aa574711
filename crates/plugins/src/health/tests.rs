use std::time::Duration;

use crate::testing::{load, refusal};

#[test]
fn the_longest_lameduck_counts() {
    let config = load("a {\nhealth {\nlameduck 9s\n}\n}\nb {\nhealth :8081 {\nlameduck 5s\n}\n}", &[]).config;
    assert_eq!(config.lameduck(), Duration::from_secs(9));
    assert!(config.endpoints().map(|endpoint| endpoint.address.port()).eq([8080, 8081]));
}

#[test]
fn mistakes_are_refused_at_their_word() {
    for (line, word) in [("health 8080", "8080"), ("health {\nlameduck 5\n}", "5"), ("health {\nlame 5s\n}", "lame")] {
        assert_eq!(refusal(line).0, word);
    }
}
