use doorstep_server::metrics::scrape;
use doorstep_wire::{OptionCode, Record, Section};

use crate::testing::{Fixture, asked, load, refusal, upstream};

/// An additional record shows that a query got through.
fn verdict(server: &Fixture, query: &str) -> &'static str {
    match server.try_ask(query) {
        None => "dropped",
        Some(reply) if reply.rcode == "REFUSED" => "blocked",
        Some(reply) if reply.additional.is_empty() => "filtered",
        Some(_) => "allowed",
    }
}

#[test]
fn the_first_rule_decides_whatever_its_prefix_length_or_zone() {
    let server = Fixture::new(
        "acl org {\nallow net 10.1.0.0/16 type A\ndrop net 10.1.2.3\nfilter type TXT net fd00::/8\n}\n\
         acl example.org {\nblock net 10.0.0.0/8 ::ffff:192.0.2.0/120\n}\nwhoami",
    );
    assert_eq!(verdict(&server, "a.example.org A +from=10.1.2.3:1"), "allowed");
    assert_eq!(verdict(&server, "a.example.org MX +from=10.1.2.3:1"), "dropped");
    assert_eq!(verdict(&server, "a.example.org MX +from=10.1.2.4:1"), "blocked");
    assert_eq!(verdict(&server, "a.example.org A +from=192.0.2.1:1"), "blocked");
    assert_eq!(verdict(&server, "a.org MX +from=10.1.2.4:1"), "allowed");
    assert_eq!(verdict(&server, "a.org TXT +from=[fd00::1]:1"), "filtered");
    assert_eq!(verdict(&server, "a.org TXT +from=[fe80::1]:1"), "allowed");
    assert_eq!(verdict(&server, "a.net MX +from=10.1.2.3:1"), "allowed");
}

#[test]
fn it_sees_the_rewritten_name_and_guards_cached_answers() {
    upstream(|request, answer| {
        answer.push(Section::Additional, &Record::address(request.name().clone(), 300, [192, 0, 2, 1].into()));
        answer.push(Section::Answer, &Record::address(request.name().clone(), 300, [192, 0, 2, 1].into()));
    });
    let server =
        Fixture::new("cache\nacl secret.test {\nblock net 10.6.0.0/16\n}\nrewrite name open.test secret.test\nmock");
    for name in ["secret.test", "open.test"] {
        assert_eq!(verdict(&server, &format!("{name} A")), "allowed");
        assert_eq!(verdict(&server, &format!("{name} A +from=10.6.0.1:1")), "blocked");
    }
    assert_eq!(asked(), ["secret.test. A"]);
}

#[test]
fn only_clients_with_edns_are_told_why() {
    let server = Fixture::new("acl counted.test {\nblock\n}\nwhoami");
    assert_eq!(server.ask("counted.test A +do").options.get(OptionCode::EXTENDED_ERROR), Some(&[0, 15][..]));
    assert_eq!(server.ask("counted.test A").bytes[11], 0);
    let page = scrape().into_string();
    let line = page.lines().find(|line| line.starts_with("coredns_acl_blocked") && line.contains("counted.test."));
    assert!(line.unwrap().ends_with(" 2"));
}

#[test]
fn mistakes_are_refused_at_their_word() {
    for (rule, word) in [
        ("deny", "deny"),
        ("block 10.0.0.0/8", "10.0.0.0/8"),
        ("block net type A", "net"),
        ("block net 10.0.0.0/33", "10.0.0.0/33"),
        ("block type AAA", "AAA"),
    ] {
        assert_eq!(refusal(&format!("acl {{\n{rule}\n}}")).0, word);
    }
}

#[test]
fn rules_without_effect_are_warned_of() {
    let warned = |rules: &str| -> Vec<String> {
        let loaded = load(&format!(". {{\nacl {{\n{rules}\n}}\n}}"), &[]);
        loaded.diagnostics.iter().map(|warning| warning.span.text().to_owned()).collect()
    };
    assert_eq!(warned("allow net 10.0.0.0/8"), ["acl"]);
    assert_eq!(warned("block\nallow net 10.0.0.0/8"), ["allow"]);
    assert!(warned("allow net 10.0.0.0/8\nblock").is_empty());
}
