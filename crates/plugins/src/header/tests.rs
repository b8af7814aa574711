use doorstep_wire::{Flag, Rcode};

use crate::testing::{Fixture, refusal, upstream};

#[test]
fn replies_are_changed_in_the_order_written() {
    let flags = |rules: &str, query| Fixture::new(&format!("header {{\n{rules}\n}}\nwhoami")).ask(query).flags;
    assert_eq!(flags("response set RA aa\nresponse clear aa rd", "a.test A"), "qr ra");
    assert_eq!(flags("set rd", "a.test A +nord"), "qr aa rd");
}

#[test]
fn the_upstream_sees_the_changed_query_and_the_client_its_own_flag() {
    upstream(|request, answer| {
        if !request.query.flags.has(Flag::RecursionDesired) {
            answer.set_rcode(Rcode::REFUSED);
        }
    });
    let reply = Fixture::new("header {\nquery set rd\n}\nmock").ask("a.test A +nord");
    assert_eq!((&*reply.rcode, &*reply.flags), ("NOERROR", "qr ra"));
}

#[test]
fn mistakes_are_refused_at_their_word() {
    assert_eq!(refusal("header").0, "header");
    for (rule, word) in [("reply set ra", "reply"), ("response flip ra", "flip"), ("response set tc", "tc")] {
        assert_eq!(refusal(&format!("header {{\n{rule}\n}}")).0, word);
    }
}
