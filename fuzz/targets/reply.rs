//! An upstream's bytes, through the cache and the directives that change answers.
#![no_main]

use doorstep_wire::{Answer, Edns, Query, Question, Rtype};

/// What the client asks, what the upstream is then asked, and the type that it is asked for.
const CASES: [(&str, Rtype, &str, Rtype); 8] = [
    ("a.org", Rtype::A, "a.org", Rtype::A),
    ("a.org", Rtype::SRV, "a.org", Rtype::SRV),
    ("a.old", Rtype::A, "a.new", Rtype::A),
    ("a.auto.old", Rtype::MX, "a.a-much-longer-name.new", Rtype::MX),
    ("a.six", Rtype::AAAA, "a.six", Rtype::AAAA),
    ("a.six", Rtype::AAAA, "a.six", Rtype::A),
    ("a.slim", Rtype::A, "a.slim", Rtype::A),
    ("away.zone", Rtype::A, "www.example.org", Rtype::A),
];

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let _ = Answer::parse_datagram(input).or_else(|_| Answer::parse_rejection(input, input));
    // The engine drops a reply with another question, so the right one is put in.
    let Some((&[case, edns, flags0, flags1, answers, authorities, additionals], records)) = input.split_first_chunk()
    else {
        return;
    };
    let (asked, asked_type, forwarded, forwarded_type) = CASES[usize::from(case) % CASES.len()];
    let question = |name: &str, rtype| Question::new(name.parse().unwrap(), rtype);
    let mut message = Vec::new();
    Query::new(question(forwarded, forwarded_type)).write(0, 0, &mut message);
    message[2..12].copy_from_slice(&[flags0 & 0x07 | 0x80, flags1, 0, 1, 0, answers, 0, authorities, 0, additionals]);
    message.extend_from_slice(records);
    let Ok(received) = Answer::parse(&message) else { return };

    let mut encoded_again = received.clone();
    encoded_again.edit(|_| {});
    let mut query = Query::new(question(asked, asked_type));
    query.edns = (edns & 1 != 0).then_some(Edns { udp_size: 700, dnssec_ok: edns & 2 != 0 });
    let mut packet = Vec::new();
    query.write(7, u16::MAX, &mut packet);

    // A name may point into a TTL or an address, which get patched. Such a reply need only do no harm here.
    for (answer, must_stay_readable) in [(received, false), (encoded_again, true)] {
        doorstep_fuzz::SCRIPTED.set(answer);
        let limits = [query.edns.map_or(512, |_| 700), doorstep_wire::MAX_MESSAGE];
        for (reply, limit) in doorstep_fuzz::replies(&packet).into_iter().zip(limits) {
            let reply = reply.expect("a reply");
            assert!(reply.len() <= limit && query.question.opens(&reply));
            assert!(!must_stay_readable || Answer::parse(&reply).is_ok());
        }
    }
});
