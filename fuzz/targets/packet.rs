//! A client's bytes, through a chain of most directives.
#![no_main]

use doorstep_wire::{Answer, Query, Rejection};
use hickory_proto::op::Message;

libfuzzer_sys::fuzz_target!(|packet: &[u8]| {
    let mut query = Query::default();
    let scanned = query.scan(packet);
    let replies = doorstep_fuzz::replies(packet);
    for (reply, limit) in replies.iter().zip([query.udp_size(), doorstep_wire::MAX_MESSAGE]) {
        let Some(reply) = reply else { continue };
        assert_ne!(scanned, Err(Rejection::Silence), "a response was answered");
        assert!(reply.len() <= limit);
        assert_eq!(reply[..2], packet[..2]);
        if scanned.is_err() {
            assert!(reply.len() <= packet.len(), "a rejection amplifies");
            continue;
        }
        assert!(Answer::parse(reply).expect("we can read our reply").is_for(&query.question));
        assert!(reply[12..].starts_with(query.received_name()));
        let decoded = Message::from_vec(reply).expect("others can read our reply");
        assert_eq!(decoded.edns.is_some(), query.edns.is_some());
    }
});
