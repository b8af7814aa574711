use crate::testing::{load, refusal};

#[test]
fn the_number_of_cores_is_the_default() {
    let sockets = |line: &str| load(&format!(". {{\n{line}\n}}"), &[]).config.blocks[0].settings.sockets;
    assert_eq!(sockets("multisocket 5"), Some(5));
    assert_eq!(sockets("multisocket"), Some(doorstep_server::net::cores()));
}

#[test]
fn mistakes_are_refused_at_their_word() {
    for (line, word) in [("multisocket 0", "0"), ("multisocket 1025", "1025"), ("multisocket 2 4", "4")] {
        assert_eq!(refusal(line).0, word);
    }
}
