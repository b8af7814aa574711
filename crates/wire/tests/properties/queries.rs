use doorstep_wire::{Flag, Name, Query, Rejection};
use hickory_proto::op::{Message, MessageType};
use proptest::prelude::*;

use crate::messages::{self, damaged, lasting_options, options, query, scanned};

fn assert_reads_as(ours: &Query, theirs: &Message) {
    let (question, header) = (&theirs.queries[0], &theirs.metadata);
    assert!(ours.question.name.labels().eq(question.name.to_lowercase().iter()));
    assert_eq!(ours.question.rtype.to_int(), u16::from(question.query_type));
    assert_eq!(ours.question.class.to_int(), u16::from(question.query_class));
    assert_eq!((ours.id(), ours.udp_size()), (header.id, theirs.max_payload().into()));
    assert_eq!(ours.edns.map(|edns| edns.dnssec_ok), theirs.edns.as_ref().map(|edns| edns.flags().dnssec_ok));
    assert_eq!(
        [Flag::RecursionDesired, Flag::AuthenticData, Flag::CheckingDisabled].map(|flag| ours.flags.has(flag)),
        [header.recursion_desired, header.authentic_data, header.checking_disabled]
    );
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn a_query_reads_the_same_whatever_was_scanned_before(earlier in damaged(query()), message in query()) {
        let mut ours = Query::default();
        let _ = ours.scan(&earlier);
        ours.scan(&message.to_vec().unwrap()).unwrap();
        assert_reads_as(&ours, &message);
        assert_eq!(ours.options.iter().count(), lasting_options(&message).len());
    }

    #[test]
    fn what_goes_upstream_is_the_same_query_without_the_options_of_one_hop(mut message in query(), id: u16) {
        let mut bytes = Vec::new();
        scanned(&message).write(id, 1232, &mut bytes);
        let sent = Message::from_vec(&bytes).unwrap();
        message.metadata.id = id;
        assert_eq!((&sent.metadata, &sent.queries), (&message.metadata, &message.queries));
        assert_eq!((sent.edns.is_some(), sent.max_payload()), (message.edns.is_some(), message.max_payload().min(1232)));
        assert_eq!(options(&sent), lasting_options(&message));
    }

    #[test]
    fn a_damaged_query_reads_the_same_or_gets_a_short_readable_rejection(bytes in damaged(query())) {
        let mut ours = Query::default();
        match ours.scan(&bytes) {
            // hickory-proto also judges the inside of options, which we only pass on.
            Ok(()) => Message::from_vec(&bytes).iter().for_each(|theirs| assert_reads_as(&ours, theirs)),
            Err(Rejection::Silence) => assert!(bytes.len() < 12 || bytes[2] & 0x80 != 0),
            Err(Rejection::Reply(rcode)) => {
                let mut reply = Vec::new();
                ours.write_rejection(rcode, &mut reply);
                assert!(reply.len() <= bytes.len() && reply[..2] == bytes[..2]);
                // It knows only some opcodes.
                reply[2] &= !0x78;
                let header = Message::from_vec(&reply).unwrap().metadata;
                assert_eq!((header.message_type, u16::from(header.response_code)), (MessageType::Response, rcode.0));
            }
        }
    }

    #[test]
    fn names_survive_text_and_agree_on_zones(theirs in messages::name(), zone in messages::name()) {
        let [ours, our_zone] = [&theirs, &zone].map(|name| Name::under(name.iter(), &Name::root()).unwrap());
        assert!(ours.to_string().bytes().all(|byte| (b' '..=b'~').contains(&byte)));
        assert_eq!(ours.to_string().parse::<Name>().unwrap(), ours);
        assert_eq!(ours.is_within(&our_zone), zone.zone_of(&theirs));
    }
}
