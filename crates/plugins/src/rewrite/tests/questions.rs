use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::serve;
use crate::testing::asked;

#[test]
fn each_kind_of_match_makes_its_name() {
    for (rule, name, sent) in [
        ("Old.test new.test.", "OLD.test", "new.test."),
        ("old.test new.test", "x.old.test", "x.old.test."),
        ("prefix staging live answer auto", "staging.api.test", "live.api.test."),
        ("prefix staging live answer auto", "staging2.test", "staging2.test."),
        ("SUFFIX .corp .svc.local answer auto", "web.corp", "web.svc.local."),
        ("suffix -v1.corp .old.corp answer auto", "web-v1.corp", "web.old.corp."),
        ("substring a b answer auto", "a.ca.ac", "b.cb.ac."),
        (r"regex ^(\w+)-(\d+)\.test\.$ {2}.{1}.local answer auto", "db-7.test", "7.db.local."),
        (r"regex (a)|(b) x{1}{2}.{0} answer auto", "b.test", "xb.b."),
        (r"regex (?i)(.*)\.TEST {1}.local answer auto", r"a\.\000.test", r"a\.\000.local."),
    ] {
        let reply = serve(&format!("name {rule}")).ask(&format!("{name} A"));
        assert_eq!(asked(), [format!("{sent} A")], "{rule}");
        assert!(reply.answer[0].starts_with(&format!("{}. 300", name.to_lowercase())), "{rule}: {reply:?}");
    }
}

#[test]
fn a_name_that_grows_too_long_fails() {
    let fixture = serve(&format!("continue type A MX\nname suffix .test {}.test", "x".repeat(60)));
    assert_eq!((fixture.ask("four.test A").rcode.as_str(), asked().len()), ("SERVFAIL", 0));
}

#[test]
fn patterns_of_any_size_read_the_longest_name() {
    let name = [63, 63, 63, 61].map(|length| r"\000".repeat(length)).join(".");
    serve("continue ttl regex .{1000} 5\nname regex (.)\\.$ {1}.test").ask(&format!("{name} A"));
    assert_eq!(asked(), ["0.test. A"]);
}

#[test]
fn stop_ends_the_rules_and_continue_does_not() {
    let fixture = serve("name c d\ncontinue name a b\ncontinue type A TXT\nname b c\ntype TXT MX");
    assert_eq!(fixture.ask("a A").answer, ["a. 300 IN A 192.0.2.1"]);
    fixture.ask("x A");
    assert_eq!(asked(), ["c. TXT", "x. MX"]);
}

#[test]
fn the_reply_has_the_type_and_class_that_were_asked() {
    for rule in ["stop type AAAA TXT", "type aaaa txt", "continue type AAAA TXT"] {
        assert_eq!(serve(rule).ask("a AAAA").bytes[12..19], *b"\x01a\0\0\x1c\0\x01");
        assert_eq!(asked(), ["a. TXT"]);
    }
    let fixture = crate::testing::Fixture::new("rewrite class CH IN\nhosts {\n192.0.2.1 a\n}");
    let reply = fixture.ask("a A CH");
    assert_eq!((&reply.bytes[17..19], reply.answer.len()), ([0, 3].as_slice(), 1));
}

fn label_text() -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(&["a", "b", "ab"]), 1..3).prop_map(|labels| labels.join(".") + ".")
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64, rng_seed: RngSeed::Fixed(53), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn the_index_agrees_with_trying_each_rule_in_turn(
        rules in prop::collection::vec((any::<bool>(), 0..5usize, label_text(), label_text()), 1..8),
        names in prop::collection::vec(label_text(), 6),
    ) {
        let lines = rules.iter().map(|(stops, kind, from, to)| {
            let from = if *kind == 4 { from.replace('.', r"\.") } else { from.clone() };
            let kind = ["exact", "prefix", "suffix", "substring", "regex"][*kind];
            format!("{} name {kind} {from} {to}\n", if *stops { "stop" } else { "continue" })
        });
        let fixture = serve(&lines.collect::<String>());
        for mut name in names {
            fixture.ask(&format!("{name} A"));
            for (stops, kind, from, to) in &rules {
                let new = match kind {
                    0 => (name == *from).then(|| to.clone()),
                    1 => name.strip_prefix(from).map(|rest| format!("{to}{rest}")),
                    2 => name.strip_suffix(from).map(|rest| format!("{rest}{to}")),
                    3 => name.contains(from).then(|| name.replace(from, to)),
                    _ => name.contains(from).then(|| to.clone()),
                };
                let ends = *stops && new.is_some();
                name = new.unwrap_or(name);
                if ends {
                    break;
                }
            }
            prop_assert_eq!(asked(), [format!("{name} A")]);
        }
    }
}
