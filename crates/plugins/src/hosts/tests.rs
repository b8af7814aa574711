use std::collections::BTreeMap;
use std::net::IpAddr;

use doorstep_wire::Name;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::table::{Family, Pairs, Table};
use crate::testing::{Fixture, asked, load, refusal, upstream};

fn serve(arguments: &str, options: &str, file: &str) -> Fixture {
    upstream(|_, _| {});
    Fixture::with_files(&format!(". {{\nhosts f {arguments} {{\n{options}\n}}\nmock\n}}"), &[("f", file)])
}

fn data(fixture: &Fixture, query: &str) -> Vec<String> {
    fixture.ask(query).answer.iter().map(|record| record.rsplit(' ').next().unwrap().to_owned()).collect()
}

fn warnings(lines: &str, file: &str) -> Vec<String> {
    load(&format!(". {{\n{lines}\n}}"), &[("f", file)]).diagnostics.iter().map(ToString::to_string).collect()
}

#[test]
fn the_file_and_inline_lines_answer_both_ways() {
    let file = "192.0.2.1 web.test www.test\nfe80::1%lo0 web.test\n::ffff:192.0.2.2 web.test";
    let fixture = serve("test", "192.0.2.1 web.test also.test\n192.0.2.3 web.test\nttl 45", file);
    let reply = fixture.ask("www.test A");
    assert_eq!((reply.flags.as_str(), reply.answer), ("qr aa rd", vec!["www.test. 45 IN A 192.0.2.1".to_owned()]));
    assert_eq!(data(&fixture, "web.test A"), ["192.0.2.1", "192.0.2.2", "192.0.2.3"]);
    assert_eq!(data(&fixture, "web.test AAAA"), ["fe80::1"]);
    assert_eq!(data(&fixture, "1.2.0.192.in-addr.arpa PTR"), ["web.test.", "www.test.", "also.test."]);
}

#[test]
fn files_are_read_as_people_save_them() {
    for file in [
        "\u{feff}192.0.2.1 a.test\r\n\r\n192.0.2.2 b.test\r\n",
        "192.0.2.1 a.test\r192.0.2.2 b.test",
        "# caf\u{fffd}\n  192.0.2.1\t\tA.Test.#c.test\n\u{feff}192.0.2.2\u{a0}b.test \n",
    ] {
        let fixture = serve("", "", file);
        assert_eq!([data(&fixture, "a.test A"), data(&fixture, "b.test A")], [["192.0.2.1"], ["192.0.2.2"]]);
        assert_eq!(warnings("hosts f", file), [""; 0]);
    }
    assert!(warnings("hosts f", "\u{fffd}\u{fffd}1\09\0")[0].contains("UTF-16"));
}

#[test]
fn bad_lines_are_skipped_with_a_few_warnings() {
    let file = format!("192.0.2.1 a..test a.test\n192.0.2.2\n{}", "b.test 192.0.2.3\n".repeat(50));
    assert_eq!(data(&serve("", "", &file), "a.test A"), ["192.0.2.1"]);
    let warnings = warnings("hosts f", &file);
    assert!(warnings.len() == 5 && warnings[1].starts_with("f:2:1: `192.0.2.2` is skipped"), "{warnings:?}");
}

#[test]
fn only_unlisted_names_fall_through() {
    let fixture = serve("org net", "fallthrough org\nno_reverse", "192.0.2.1 a.org a.com");
    for (query, rcode, is_passed_on) in [
        ("a.org AAAA", "NOERROR", false),
        ("a.org TXT", "NOERROR", false),
        ("b.org A", "NOERROR", true),
        ("b.net A", "SERVFAIL", false),
        ("a.com A", "NOERROR", true),
        ("a.org A CH", "NOERROR", true),
        ("1.2.0.192.in-addr.arpa PTR", "NOERROR", true),
    ] {
        let reply = fixture.ask(query);
        assert_eq!((&*reply.rcode, reply.answer.len(), asked().len()), (rcode, 0, is_passed_on.into()), "{query}");
    }
    let fixture = serve("", "fallthrough org\nfallthrough_unsupported", "192.0.2.1 a.org a.com");
    ["a.org AAAA", "a.org TXT", "a.com TXT"].iter().for_each(|query| drop(fixture.ask(query)));
    assert_eq!(asked(), ["a.org. TXT"]);
}

#[test]
fn a_wildcard_stands_for_one_label() {
    let fixture = serve("", "", "192.0.2.1 *.test\n192.0.2.2 own.test");
    assert_eq!(fixture.ask("any.test A").answer, ["any.test. 3600 IN A 192.0.2.1"]);
    assert_eq!(data(&fixture, "own.test A"), ["192.0.2.2"]);
    assert_eq!(fixture.ask("any.test MX").rcode, "NOERROR");
    assert_eq!([fixture.ask("test A").rcode, fixture.ask("a.b.test A").rcode], ["SERVFAIL"; 2]);
    assert!(data(&fixture, "1.2.0.192.in-addr.arpa PTR").is_empty());
}

#[test]
fn a_block_list_has_more_reverse_names_than_a_message_holds() {
    let fixture = serve("", "", &(0..20_000).map(|n| format!("0.0.0.0 ad{n}.test\n")).collect::<String>());
    assert_eq!(data(&fixture, "ad19999.test A"), ["0.0.0.0"]);
    let reply = fixture.ask("0.0.0.0.in-addr.arpa PTR +tcp");
    assert!(reply.flags.contains("tc") && reply.answer.len() > 1000);
}

#[test]
fn slips_are_refused_or_warned_of() {
    for (options, word) in [
        ("fallthrouh", "fallthrouh"),
        ("ttl 0", "0"),
        ("reload 5", "5"),
        ("192.0.2.256 a.test", "192.0.2.256"),
        ("192.0.2.1", "192.0.2.1"),
        ("192.0.2.1 a..test", "a..test"),
        ("fallthrough_unsupported", "fallthrough_unsupported"),
    ] {
        assert_eq!(refusal(&format!("hosts {{\n{options}\n}}")).0, word);
    }
    assert!(warnings("hosts absent", "")[0].contains("once it appears"));
    assert!(!load(". {\nhosts absent\n}", &[]).has_errors());
    assert!(warnings("hosts f org {\n192.0.2.1 a.net\n}", "")[0].contains("outside"));
}

/// Among so many keys, some share their 32 bits of hash.
#[test]
fn keys_with_the_same_hash_stay_apart() {
    let pair = |n: u32| (Name::under([n.to_string()], &Name::root()).unwrap(), IpAddr::from(n.to_be_bytes()));
    let (numbers, mut pairs) = (0..200_000, Pairs::default());
    numbers.clone().map(pair).for_each(|(name, address)| pairs.add(&name, address));
    let table = Table::new(pairs, true);
    for n in numbers {
        let (name, address) = pair(n);
        assert!(table.addresses(&name, Family::V4).unwrap().data().eq([n.to_be_bytes()]));
        assert!(table.names(address).unwrap().data().eq([name.as_wire()]));
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64, rng_seed: RngSeed::Fixed(53), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn the_table_agrees_with_plain_lists(pairs in prop::collection::vec((0..9u8, 0..9u8), 0..80)) {
        let (mut stored, mut forward, mut reverse) = (Pairs::default(), BTreeMap::new(), BTreeMap::new());
        for (name, host) in pairs {
            let name: Name = format!("n{name}.test").parse().unwrap();
            let (address, octets) = match host % 2 {
                0 => (IpAddr::from([host; 4]), vec![host; 4]),
                _ => (IpAddr::from([host; 16]), vec![host; 16]),
            };
            stored.add(&name, address);
            let addresses: &mut Vec<_> = forward.entry((name.clone(), address.is_ipv4())).or_default();
            if !addresses.contains(&octets) {
                addresses.push(octets);
                reverse.entry(address).or_insert_with(Vec::new).push(name.as_wire().to_vec());
            }
        }
        let table = Table::new(stored, true);
        prop_assert_eq!(table.record_count(), 2 * forward.values().map(Vec::len).sum::<usize>());
        for ((name, is_v4), addresses) in forward {
            let family = if is_v4 { Family::V4 } else { Family::V6 };
            prop_assert!(table.addresses(&name, family).unwrap().data().eq(addresses));
        }
        for (address, names) in reverse {
            prop_assert!(table.names(address).unwrap().data().eq(names));
        }
    }
}
