//! Messages that are no ordinary query, on both transports.

use crate::support::*;

const FORMERR: Option<u8> = Some(1);
const NOTIMP: Option<u8> = Some(4);
const SILENCE: Option<u8> = None;
const QUESTION: &[u8] = b"\x03bad\x04test\0\0\x01\0\x01";
const OPT: &[u8] = b"\0\0\x29\x04\xd0\0\0\0\0\0\0";

/// A message with id 1.
fn message(flags: u16, counts: [u16; 4], body: &[&[u8]]) -> Vec<u8> {
    [[1, flags].map(u16::to_be_bytes).as_flattened(), counts.map(u16::to_be_bytes).as_flattened(), &body.concat()]
        .concat()
}

fn cases() -> Vec<(&'static str, Vec<u8>, Option<u8>)> {
    let one = [1, 0, 0, 0];
    let named = |name: &[u8]| message(0, one, &[name, b"\0\x01\0\x01"]);
    vec![
        ("nothing", Vec::new(), SILENCE),
        ("less than a header", vec![0; 11], SILENCE),
        ("a response", message(0x8000, one, &[QUESTION]), SILENCE),
        ("a malformed response", message(0x8001, [9; 4], &[]), SILENCE),
        ("a response to an update", message(0xa800, one, &[QUESTION]), SILENCE),
        ("an update", message(0x2800, one, &[QUESTION]), NOTIMP),
        ("an update with huge counts", message(0x2800, [65_535; 4], &[QUESTION]), NOTIMP),
        ("a notify", message(0x2000, one, &[QUESTION]), NOTIMP),
        ("no question", message(0, [0; 4], &[]), FORMERR),
        ("two questions", message(0, [2, 0, 0, 0], &[QUESTION, QUESTION]), FORMERR),
        ("huge counts", message(0, [1, 65_535, 65_535, 65_535], &[QUESTION]), FORMERR),
        ("half a question", message(0, one, &[&QUESTION[..11]]), FORMERR),
        ("a pointer to itself", named(b"\xc0\x0c"), FORMERR),
        ("a pointer ahead", named(b"\xc0\x0e"), FORMERR),
        ("a label of 64 bytes", named(&[&[64; 65][..], &[0]].concat()), FORMERR),
        ("a name of 257 bytes", named(&[&[63; 256][..], &[0]].concat()), FORMERR),
        ("two OPT records", message(0, [1, 0, 0, 2], &[QUESTION, OPT, OPT]), FORMERR),
        ("data past the end", message(0, [1, 0, 0, 1], &[QUESTION, &OPT[..9], b"\xff\xff"]), FORMERR),
        ("an option past its record", message(0, [1, 0, 0, 1], &[QUESTION, &OPT[..9], b"\0\x04\0\x0a\0\x08"]), FORMERR),
    ]
}

#[test]
fn each_gets_its_rcode_or_silence_and_none_is_forwarded() {
    let upstream = Upstream::healthy();
    let server = Doorstep::serve(&format!("cache\n{}", upstream.forward("")));
    let (client, marker) = (server.client(), a("marker.test").id(2));
    let connection = client.connect();
    for (what, bytes, expected) in cases() {
        client.send_bytes(&bytes);
        client.send(&marker);
        connection.send_bytes(&bytes).unwrap();
        connection.send(&marker);
        for receive in [&(|| client.receive_bytes()) as &dyn Fn() -> Vec<u8>, &|| connection.receive_bytes()] {
            if let Some(rcode) = expected {
                let reply = receive();
                assert_eq!((&reply[..2], reply[3] & 15), (&bytes[..2], rcode), "{what}");
                assert!(reply.len() <= bytes.len(), "{what}");
            }
            assert_eq!(receive()[..2], [0, 2], "{what}");
        }
    }
    assert!(upstream.asked_with_probes().iter().all(|asked| asked.name == "marker.test" || asked.name.is_empty()));
    assert_eq!(server.metric("doorstep_rejected_messages_total"), 2.0 * cases().len() as f64);
}

#[test]
fn an_unknown_edns_version_gets_badvers_with_its_question() {
    let server = Doorstep::serve("whoami");
    let mut query = a("example.org").edns(1232);
    query.edns.as_mut().unwrap().set_version(1);
    let reply = server.ask(&query);
    assert_eq!((u16::from(reply.rcode()), reply.version()), (16, 0));
}

#[test]
fn a_reply_whose_names_take_long_chains_of_pointers_is_ignored() {
    // Each record's name points at the name of the one before.
    let chained = |query: &Message, records: u16| {
        let mut bytes = reply(query, ResponseCode::NoError).bytes();
        bytes[6..8].copy_from_slice(&records.to_be_bytes());
        let mut previous = 12;
        for _ in 0..records {
            let pointer = 0xc000 | std::mem::replace(&mut previous, bytes.len() as u16);
            bytes.extend([&pointer.to_be_bytes()[..], b"\0\x01\0\x01\0\0\0\x1e\0\x04\xc0\0\x02\x01"].concat());
        }
        bytes
    };
    let upstream = Upstream::serial(move |asked| Reaction::bytes([1000, 100].map(|n| chained(&asked.query, n)).into()));
    let server = Doorstep::serve(&upstream.forward(""));
    let client = server.client().connect();
    client.send(&a("example.org"));
    assert_eq!(client.receive_bytes()[6..8], 100_u16.to_be_bytes());
}
