use doorstep_wire::{Answer, Question, Rcode, Section};
use proptest::prelude::*;

use super::*;
use crate::testing::Reply;

fn shown(text: &str) -> String {
    let mut answer = Answer::new(&Question::default(), Rcode::NOERROR);
    answer.push(Section::Answer, &parse_one(text).unwrap().unwrap());
    Reply::decode(answer.as_bytes().to_vec()).answer.remove(0)
}

#[test]
fn records_are_read_as_people_write_them() {
    for (text, expected) in [
        ("a.test in 1h30m a 192.0.2.1 ; note", "a.test. 5400 IN A 192.0.2.1"),
        ("a.test MX 10 mail.test", "a.test. 3600 IN MX 10 mail.test."),
        ("test 1 SOA ns.test h.test (1 1D\r\n 2h 1w 60)", "test. 1 IN SOA ns.test. h.test. 1 86400 7200 604800 60"),
        ("a.test 1 SRV 1 2 53 b.test.", "a.test. 1 IN SRV 1 2 53 b.test."),
        (r"a.test 1 TYPE1 \# 4 c000 0201", "a.test. 1 IN A 192.0.2.1"),
    ] {
        assert_eq!(shown(text), expected);
    }
}

#[test]
fn strings_keep_their_bytes_and_long_ones_are_split() {
    let data = |text: &str| parse_one(text).unwrap().unwrap().data.to_vec();
    assert_eq!(data(r#"a TXT "x; \"y\"" z\032 "" é"#), b"\x06x; \"y\"\x02z \x00\x02\xc3\xa9");
    assert_eq!(data(&format!("a TXT {}", "k".repeat(300))).len(), 302);
    assert_eq!(data(r#"a HTTPS 1 . alpn="h2,h3""#), b"\0\x01\0\0\x01\0\x06\x02h2\x02h3");
    assert_eq!(data("a NSEC Up.Test. A"), b"\x02Up\x04Test\0\0\x01\x40");
    assert_eq!(data(r#"a CAA 0 issue "ca.test""#), b"\0\x05issueca.test");
}

#[test]
fn a_fault_marks_its_token() {
    for (text, marked) in
        [("a 1 A 1.2.3", "1.2.3"), ("a 1x A ::", "1x"), ("a AA 1", "AA"), ("a MX 1 b c", "c"), ("a MX ( 1 b", "(")]
    {
        assert_eq!(&text[parse_one(text).unwrap_err().range], marked);
    }
}

proptest! {
    #[test]
    fn a_fault_lies_within_the_text(
        rtype in "A|TXT|SOA|MX|NSEC|NSEC3|RRSIG|DS|HTTPS|CAA|NAPTR|IPSECKEY|TLSA|LOC",
        data in r#"( ?([0-9]{1,3}|[a-zé.@=,;()"\\#-]{1,3}|alpn=|A)){0,9}"#,
    ) {
        let text = format!("a {rtype} {data}");
        if let Err(fault) = parse_one(&text) {
            prop_assert!(text.get(fault.range).is_some());
        }
    }
}
