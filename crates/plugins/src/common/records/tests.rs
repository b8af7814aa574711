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
fn rarer_types_have_the_bytes_that_their_rfcs_give() {
    for (text, hex) in [
        ("LOC 42 21 54 N 71 06 18 W -24m 30m", "0033161389172dd070be15f000988d20"),
        ("LOC 37 S 122 E 0 0.5m 20m 0", "00512300780f87809a2da90000989680"),
        (r#"URI 10 1 "a:b""#, "000a0001613a62"),
        ("CERT PGP 12 RSASHA256 AAEC Aw==", "0003000c0800010203"),
        ("CSYNC 66 3 A NS AAAA", "000000420003000460000008"),
        ("EUI48 00-00-5e-00-53-2a", "00005e00532a"),
        ("AFSDB 1 b", "0001016200"),
        ("DHCID AAEC", "000102"),
        ("CDS 1 RSASHA1 2 abcd", "00010502abcd"),
        (r"PTR É\032B.c", "04c3892042016300"),
        (r"TYPE65280 \# 1 ff", "ff"),
    ] {
        let data = parse_one(&format!("a {text}")).unwrap().unwrap().data;
        assert_eq!(data.iter().map(|byte| format!("{byte:02x}")).collect::<String>(), hex, "{text}");
    }
}

#[test]
fn data_that_clients_could_not_read_is_refused() {
    for text in [r"A \# 3 010203", r"A \# 5 0102030405", r"KX \# 3 000105", "LOC 91 N 0 E 0", "EUI64 00-11"] {
        assert!(parse_one(&format!("a {text}")).is_err_and(|fault| !fault.is_only_here), "{text}");
    }
    assert!(parse_one("a APL 1:192.0.2.0/24").is_err_and(|fault| fault.is_only_here));
}

#[test]
fn a_fault_marks_its_token() {
    for (text, marked) in [
        ("a 1 A 1.2.3", "1.2.3"),
        ("a 1x A ::", "1x"),
        ("a AA 1", "AA"),
        ("a MX 1 b c", "c"),
        ("a MX ( 1 b", "("),
        ("a TXT é=\"", "é"),
    ] {
        assert_eq!(&text[parse_one(text).unwrap_err().range], marked);
    }
}

proptest! {
    #[test]
    fn service_parameters_are_refused_or_can_be_sent(
        data in r#"[01] \.( (alpn|port|mandatory|ipv4hint|ipv6hint|ech|no-default-alpn|dohpath|key[0-9]|key65535|)=?(h2|[0-9]{1,6}|port|1\.2\.3\.4|::|AA==|é|,|\\|"")?(,alpn|,)?){0,3}"#,
    ) {
        if let Ok(Some(record)) = parse_one(&format!("a HTTPS {data}")) {
            let hex: String = record.data.iter().map(|byte| format!("{byte:02x}")).collect();
            let raw = format!(r"a HTTPS \# {} {hex}", record.data.len());
            prop_assert_eq!(parse_one(&raw).ok(), Some(Some(record)));
        }
    }

    #[test]
    fn a_fault_lies_within_the_text(
        rtype in "A|TXT|SOA|MX|NSEC|NSEC3|RRSIG|DS|HTTPS|CAA|NAPTR|IPSECKEY|TLSA|LOC|CERT|CSYNC|URI|EUI48|PTR",
        data in r#"( ?([0-9]{1,3}|[a-zé.@=,;()"\\#-]{1,3}|alpn=|A|N|E)){0,9}"#,
    ) {
        let text = format!("a {rtype} {data}");
        if let Err(fault) = parse_one(&text) {
            prop_assert!(text.get(fault.range).is_some());
        }
    }
}
