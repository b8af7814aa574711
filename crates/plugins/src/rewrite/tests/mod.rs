mod answers;
mod options;
mod questions;

use doorstep_wire::{Record, Section};

use crate::testing::{Fixture, load, refusal, upstream};

/// Each of `rules` is a line without `rewrite`. The upstream has an address for every name.
fn serve(rules: &str) -> Fixture {
    upstream(|request, answer| {
        answer.push(Section::Answer, &Record::address(request.name().clone(), 300, [192, 0, 2, 1].into()));
    });
    Fixture::new(&(rules.lines().map(|rule| format!("rewrite {rule}\n")).collect::<String>() + "mock"))
}

#[test]
fn faults_are_marked_at_their_word() {
    for (rule, word) in [
        ("", "rewrite"),
        ("stop", "rewrite"),
        ("nmae a b", "nmae"),
        ("answer auto", "answer"),
        ("name a", "name"),
        ("name a..b c", "a..b"),
        ("name sufix a b", "sufix"),
        ("name a b answer auto", "a"),
        ("name suffix a {1}.b", "{1}.b"),
        ("name regex (a b", "(a"),
        ("name regex (a) {2}.b", "{2}.b"),
        ("name regex a b answer", "answer"),
        ("name regex a b answer value c", "value"),
        ("name regex a b answer auto name c d", "auto"),
        ("{\nname exact a b\nttl a 5\n}", "ttl"),
        ("type A AAA", "AAA"),
        ("class CH XX", "XX"),
        ("ttl a 9-5", "9-5"),
        ("ttl a -", "-"),
        ("ttl a 30s", "30s"),
        ("rcode a SERVFAIL 24", "24"),
        ("cname exact a b c", "c"),
        ("edns0 local add 1 a", "add"),
        ("edns0 local set 0x10000 a", "0x10000"),
        ("edns0 local set 1 0xabc", "0xabc"),
        ("edns0 local set 1 {client}", "{client}"),
        ("edns0 nsid unset revert", "revert"),
        ("edns0 subnet set 33 56", "33"),
    ] {
        assert_eq!(refusal(&format!("rewrite {rule}")).0, word, "{rule}");
    }
}

#[test]
fn rules_that_cannot_do_what_was_meant_are_warned_of() {
    for (lines, help) in [
        ("rewrite name suffix .a .b", "answer auto"),
        ("rewrite name *.a.test b.test", "suffix .a.test"),
        ("rewrite ttl regex Web 5", "lower case"),
        ("rewrite edns0 nsid set\nrewrite name a b", "rewrite continue"),
        ("rewrite edns0 local set 1 {a/b}", "metadata"),
    ] {
        let loaded = load(&format!(". {{\n{lines}\n}}"), &[]);
        assert!(!loaded.has_errors() && loaded.diagnostics[0].to_string().contains(help), "{lines}");
    }
}
