use doorstep_wire::{Answer, MAX_MESSAGE, Section};
use hickory_proto::op::Message;
use hickory_proto::rr::{RData, Record};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;

use crate::messages::{damaged, exchange, lasting_options, options, query, record, scanned};

fn parsed(reply: &Message) -> Answer {
    Answer::parse(&reply.to_vec().unwrap()).unwrap()
}

fn decoded(answer: &Answer) -> Message {
    Message::from_vec(answer.as_bytes()).unwrap()
}

/// What the client gets. The buffer holds an earlier reply, as a listener's does.
fn reply_to(query: &Message, answer: &Answer, limit: usize) -> Message {
    let mut bytes = vec![0xff; 7];
    answer.write_reply(&scanned(query), limit, &mut bytes);
    assert!(bytes.len() - 7 <= limit);
    Message::from_vec(&bytes[7..]).unwrap()
}

/// Each with its section, and with its TTL, which hickory-proto leaves out of a comparison.
fn records(message: &Message) -> Vec<(usize, u32, Record)> {
    let sections = [&message.answers, &message.authorities, &message.additionals].into_iter().enumerate();
    sections.flat_map(|(index, list)| list.iter().map(move |record| (index, record.ttl, record.clone()))).collect()
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn a_reply_has_the_upstreams_records_and_the_clients_id_spelling_flags_and_edns((query, upstream) in exchange()) {
        let reply = reply_to(&query, &parsed(&upstream), MAX_MESSAGE);
        assert_eq!(records(&reply), records(&upstream));
        assert!(reply.queries == query.queries && reply.queries[0].name.eq_case(&query.queries[0].name));

        let dnssec_ok = |message: &Message| message.edns.as_ref().map(|edns| edns.flags().dnssec_ok);
        let (mut expected, asked) = (upstream.metadata, query.metadata);
        (expected.id, expected.recursion_desired, expected.checking_disabled) =
            (asked.id, asked.recursion_desired, asked.checking_disabled);
        expected.authentic_data &= asked.authentic_data || dnssec_ok(&query) == Some(true);
        assert_eq!((reply.metadata, dnssec_ok(&reply)), (expected, dnssec_ok(&query)));
        assert_eq!(options(&reply), if query.edns.is_some() { lasting_options(&upstream) } else { Vec::new() });
    }

    #[test]
    fn a_short_limit_keeps_the_first_records_and_sets_tc((query, upstream) in exchange(), limit in 512..1500_usize) {
        let answer = parsed(&upstream);
        let reply = reply_to(&query, &answer, limit);
        let (kept, all) = (records(&reply), records(&upstream));
        assert!(all.starts_with(&kept));
        assert_eq!((reply.metadata.truncation, reply.edns.is_some()), (kept.len() < all.len(), query.edns.is_some()));

        let exact = answer.reply_len(&scanned(&query)).max(512);
        assert_eq!(records(&reply_to(&query, &answer, exact)), all);
    }

    #[test]
    fn a_stored_answer_changes_only_in_its_ttls((query, mut upstream) in exchange(), (_, earlier) in exchange(), ttl: u32) {
        let mut answer = parsed(&earlier);
        answer.load_pieces(&scanned(&query).question, parsed(&upstream).as_bytes().chunks(100));
        answer.set_ttls(|record| record.ttl().min(ttl));
        for list in [&mut upstream.answers, &mut upstream.authorities, &mut upstream.additionals] {
            list.iter_mut().for_each(|record| record.ttl = record.ttl.min(ttl));
        }
        let reply = reply_to(&query, &answer, MAX_MESSAGE);
        assert_eq!((records(&reply), reply.metadata.response_code), (records(&upstream), upstream.metadata.response_code));
        assert_eq!(options(&reply), []);
    }

    #[test]
    fn records_survive_our_compression_under_another_question((_, upstream) in exchange(), other in query()) {
        let mut answer = parsed(&upstream);
        answer.set_question(&scanned(&other).question);
        let reply = reply_to(&other, &answer, MAX_MESSAGE);
        assert_eq!((records(&reply), &reply.queries), (records(&upstream), &other.queries));
    }

    #[test]
    fn records_may_be_added_in_any_order((_, mut upstream) in exchange(), added in vec((0..3_usize, record()), 0..6)) {
        let mut answer = parsed(&upstream);
        for (section, record) in added {
            let mut carrier = upstream.clone();
            carrier.answers = vec![record.clone()];
            answer.push(Section::ALL[section], &parsed(&carrier).sections().answer[0]);
            [&mut upstream.answers, &mut upstream.authorities, &mut upstream.additionals][section].push(record);
        }
        assert_eq!(records(&decoded(&answer)), records(&upstream));
    }

    #[test]
    fn a_name_that_is_in_the_message_costs_two_bytes((_, upstream) in exchange()) {
        let mut answer = parsed(&upstream);
        answer.edit(|sections| sections.iter_mut().for_each(|record| record.ttl = 0));
        for record in answer.sections().answer {
            let before = answer.as_bytes().len();
            answer.push(Section::Additional, &doorstep_wire::Record::address(record.name, 0, [0; 4].into()));
            assert!(answer.as_bytes().len() - before <= 2 + 10 + 4);
        }
    }

    #[test]
    fn records_behind_the_opt_record_are_kept((_, mut upstream) in exchange(), last in record()) {
        let opt = upstream.edns.take().unwrap_or_default();
        let mut sent = upstream.clone();
        sent.additionals.extend([Record::from(&opt), last.clone(), last.clone()]);
        upstream.additionals.extend([last.clone(), last]);
        let answer = decoded(&parsed(&sent));
        assert_eq!((records(&answer), answer.edns), (records(&upstream), None));
    }

    #[test]
    fn addresses_are_reordered_within_their_set((_, mut upstream) in exchange(), count in 2..50_u8, place: Index) {
        let owner = hickory_proto::rr::Name::from_ascii("set.example.").unwrap();
        let set = (0..count).map(|n| Record::from_rdata(owner.clone(), n.into(), RData::A(std::net::Ipv4Addr::new(10, 0, 0, n).into())));
        let at = place.index(upstream.answers.len() + 1);
        upstream.answers.splice(at..at, set);
        let mut answer = parsed(&upstream);
        answer.arrange_addresses(|first, addresses| {
            if first.name().to_string() == "set.example." {
                addresses.reverse();
            }
        });
        upstream.answers[at..at + usize::from(count)].reverse();
        assert_eq!(records(&decoded(&answer)), records(&upstream));
    }

    #[test]
    fn a_damaged_reply_is_refused_or_reads_the_same(bytes in damaged(exchange().prop_map(|(_, reply)| reply))) {
        if let Ok(rejection) = Answer::parse_rejection(&bytes, &bytes) {
            assert!(rejection.records().next().is_none() && bytes[4..6] == [0, 0]);
        }
        if let Ok(datagram) = Answer::parse_datagram(&bytes) && Answer::parse(&bytes).is_err() {
            assert!(datagram.records().next().is_none() && datagram.flags().has(doorstep_wire::Flag::Truncated));
        }
        let Ok(mut answer) = Answer::parse(&bytes) else { return Ok(()) };
        answer.outcome();
        answer.edit(|_| {});
        assert_eq!(Answer::parse(answer.as_bytes()).unwrap().sections(), answer.sections());
        // hickory-proto also judges the data of types that we only pass on, and leaves the pointers of old types as bytes.
        let is_old = |record: &Record| matches!(record.data, RData::Unknown { code, .. } if u16::from(code) < 40);
        if let Ok(theirs) = Message::from_vec(&bytes) && !theirs.all_sections().any(is_old) {
            assert_eq!(records(&decoded(&answer)), records(&theirs));
            assert_eq!(answer.rcode().0, u16::from(theirs.metadata.response_code));
        }
    }
}

proptest! {
    #![proptest_config(proptest::test_runner::Config { cases: 8, ..crate::seeded() })]

    /// Pointers reach only the first 16 KB, and a message ends at 64 KB.
    #[test]
    fn a_huge_answer_stays_readable_and_ends_with_tc((query, mut upstream) in exchange(), pool in vec(record(), 20)) {
        (upstream.answers, upstream.authorities, upstream.additionals) = (pool.clone(), Vec::new(), Vec::new());
        let mut answer = parsed(&upstream);
        let ours = answer.sections().answer;
        answer.clear_records();
        upstream.answers.clear();
        for (number, (ours, theirs)) in ours.iter().zip(&pool).cycle().enumerate() {
            let (mut ours, mut theirs, text) = (ours.clone(), theirs.clone(), format!("n{}.g{}.", number / 2, number / 50));
            (ours.name, theirs.name) = (text.parse().unwrap(), hickory_proto::rr::Name::from_ascii(&text).unwrap());
            answer.push(Section::Answer, &ours);
            if answer.flags().has(doorstep_wire::Flag::Truncated) {
                break;
            }
            upstream.answers.push(theirs);
        }
        assert!(answer.as_bytes().len() > 64_000);
        assert_eq!(records(&reply_to(&query, &answer, MAX_MESSAGE)), records(&upstream));
    }
}
