use doorstep_wire::OptionCode;

use crate::common::host::host_name;
use crate::testing::{Fixture, refusal, upstream};

#[test]
fn the_identifier_replaces_the_upstreams() {
    upstream(|_, answer| assert!(answer.options.push(OptionCode::NSID, b"upstream")));
    let reply = Fixture::new("nsid node a\nmock").ask("a.test A +option=3:");
    assert_eq!(reply.options.iter().collect::<Vec<_>>(), [(OptionCode::NSID, &b"node a"[..])]);
}

#[test]
fn only_those_who_ask_learn_the_host_name() {
    let server = Fixture::new("nsid\nwhoami");
    assert_eq!(server.ask("a.test A +option=3:").options.get(OptionCode::NSID), Some(&host_name()[..]));
    assert!(server.ask("a.test A +do").options.is_empty());
    assert_eq!(refusal("nsid a\nnsid b").0, "nsid");
}
