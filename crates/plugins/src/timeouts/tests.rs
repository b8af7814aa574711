use std::time::Duration;

use doorstep_server::TcpLimits;

use crate::testing::{load, refusal};

#[test]
fn a_bare_number_is_seconds() {
    let loaded = load(". {\ntimeouts {\nread 5\nidle 1m\nmaxtcpqueries -1\n}\n}", &[]);
    let [read, idle] = [5, 60].map(|seconds| Some(Duration::from_secs(seconds)));
    assert_eq!(
        loaded.config.blocks[0].settings.tcp,
        TcpLimits { read, write: None, idle, max_queries: Some(usize::MAX) }
    );
}

#[test]
fn mistakes_are_refused_at_their_word() {
    assert_eq!(refusal("timeouts").0, "timeouts");
    for (option, word) in [("read 500ms", "500ms"), ("write 25h", "25h"), ("maxtcpqueries 0", "0"), ("idel 5s", "idel")]
    {
        assert_eq!(refusal(&format!("timeouts {{\n{option}\n}}")).0, word);
    }
}
