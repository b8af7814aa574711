use doorstep_wire::{OptionCode, Record, Section};
use proptest::prelude::*;

use super::gotemplate::Program;
use crate::testing::{Fixture, asked, refusal, upstream, warnings};

fn addresses_upstream() {
    upstream(|request, answer| {
        answer.push(Section::Answer, &Record::address(request.name().clone(), 30, [192, 0, 2, 9].into()));
    });
}

/// What `text` prints for the name `ab-12.Example.org`, or the rcode of its failure.
fn printed(text: &str) -> String {
    let text = text.replace('"', "\\\"");
    let server = Fixture::new(&format!(
        "template IN ANY example.org org {{\nmatch ^(?P<word>[a-z]+)-(\\d+)(x)?\nvar twice group(2) + group('2')\n\
         answer \"x 1 TXT \\\"{text}\\\"\"\n}}"
    ));
    let mut reply = server.ask("ab-12.example.org TXT");
    reply.answer.pop().map_or(reply.rcode, |record| record["x. 1 IN TXT ".len()..].to_owned())
}

#[test]
fn f14_aaaa_is_answered_empty_and_a_is_untouched() {
    addresses_upstream();
    let server = Fixture::new("template IN AAAA {\nrcode NOERROR\n}\nmock");
    let reply = server.ask("example.org AAAA");
    assert_eq!((&*reply.rcode, &*reply.flags, reply.answer.len()), ("NOERROR", "qr aa rd", 0));
    assert_eq!(server.ask("example.org A").answer, ["example.org. 30 IN A 192.0.2.9"]);
    assert_eq!(asked(), ["example.org. A"]);
}

#[test]
fn f15_nxdomain_for_aaaa_is_obeyed_with_a_warning() {
    let lines = "template ANY AAAA {\nrcode NXDOMAIN\n}\nmock";
    assert!(matches!(&*warnings(lines), [only] if only.contains("Corefile:3") && only.contains("rcode NOERROR")));
    assert!(warnings("template ANY ANY invalid {\nrcode NXDOMAIN\n}").is_empty());
    addresses_upstream();
    let server = Fixture::new(lines);
    assert_eq!(server.ask("example.org AAAA").rcode, "NXDOMAIN");
    assert_eq!(server.ask("example.org A").answer.len(), 1);
}

#[test]
fn fields_and_functions_print_as_in_go() {
    for (text, expected) in [
        (
            "{{ .Name }} {{ .Zone }} {{ .Class }} {{ .Type }} {{ .Remote }}",
            "ab-12.example.org. example.org. IN TXT 10.0.0.9",
        ),
        ("{{ .Group.word }}{{ index .Match 2 }}{{ index .Group \"3\" }} {{ .Match }}", "ab12 [ab-12 ab 12 ]"),
        ("{{ .Var.twice }} {{ .Group.none }}{{ .Meta \"a/b\" }}", "1212 <no value>"),
        (
            "{{ .Question.Qtype }} {{ .Message.Id }} {{ (index .Message.Question 0).Name }}",
            "16 4660 ab-12.example.org.",
        ),
        (
            "{{ parseInt .Group.word 16 8 | printf \"%s%04d\" \"n\" }} {{ printf \"%X%-3s|\" 255 \"a\" }}",
            "n0171 FFa  |",
        ),
        ("{{ if eq .Type \"A\" \"MX\" }}a{{ else if and .Name (lt 1 2) }}b{{ else }}c{{ end }}", "b"),
        ("{{ range $i, $m := slice .Match 1 3 }}{{ $i }}={{ . }}{{ $.Class }},{{ end }}", "0=abIN,1=12IN,"),
        ("{{ with index .Match 3 }}{{ . }}{{ else }}{{ or \"\" .Class }}{{ end }}", "IN"),
        ("a {{- /* note */ -}} b{{ $n := len .Group.word }}{{ $n = print $n 1 }}{{ $n }}", "ab2 1"),
        ("{{ printf \"%05d|%05.2d|%03s\" -3 7 \"a\" }}", "-0003|   07|00a"),
        ("{{ parseInt .Group.word 16 7 }}", "SERVFAIL"),
        ("{{ index .Match 4 }}", "SERVFAIL"),
        ("{{ range 9999 }}{{ range 9999 }}{{ end }}{{ end }}", "SERVFAIL"),
        ("{{ $s := .Name }}{{ range 99 }}{{ $s = print $s $s }}{{ end }}", "SERVFAIL"),
    ] {
        assert_eq!(printed(text), expected, "{text}");
    }
}

#[test]
fn rules_are_tried_in_the_order_written_whatever_their_zones() {
    addresses_upstream();
    let server = Fixture::new(
        "template IN A org {\nmatch ^one\nanswer \"{{ .Name }} 1 IN A 10.0.0.1\"\nfallthrough example.org\n}\n\
         template IN A a.example.org {\nadditional \"b 1 A 10.0.0.3\"\nanswer \"{{ .Name }} 1 in {{ .Type }} 10.0.0.2\"\n}\nmock",
    );
    assert_eq!(server.ask("one.a.example.org A").answer, ["one.a.example.org. 1 IN A 10.0.0.1"]);
    let reply = server.ask("two.a.example.org ANY");
    assert_eq!([reply.answer, reply.additional], [["two.a.example.org. 1 IN A 10.0.0.2"], ["b. 1 IN A 10.0.0.3"]]);
    assert_eq!(server.ask("two.example.org A").answer, ["two.example.org. 30 IN A 192.0.2.9"]);
    assert_eq!(server.ask("two.org A").rcode, "SERVFAIL");
}

#[test]
fn a_name_cannot_break_out_of_its_record() {
    let server = Fixture::new("template IN ANY {\nanswer \"{{ .Name }} 1 {{ .Class }} {{ .Type }} 10.0.0.1\"\n}");
    let reply = server.ask(r"a\032A\0321\0591\010(.test A");
    assert!(reply.bytes.ends_with(b"\xc0\x0c\0\x01\0\x01\0\0\0\x01\0\x04\x0a\0\0\x01"));
}

#[test]
fn an_alias_is_resolved_and_a_loop_ends() {
    addresses_upstream();
    let server = Fixture::new(
        "template IN ANY alias {\nanswer \"{{ .Name }} 1 CNAME real\"\n}\n\
         template IN ANY loop {\nanswer \"{{ .Name }} 1 CNAME x.{{ .Name }}\"\n}\nmock",
    );
    assert_eq!(server.ask("alias A").answer, ["alias. 1 IN CNAME real.", "real. 30 IN A 192.0.2.9"]);
    assert_eq!(server.ask("alias MX").answer.len(), 1);
    assert_eq!(server.ask("loop A").answer.len(), 9);
}

#[test]
fn an_extended_error_reaches_only_clients_with_edns() {
    let server = Fixture::new("template IN A {\nrcode REFUSED\nederror 15 no\n}");
    assert_eq!(server.ask("a A +do").options.get(OptionCode::EXTENDED_ERROR), Some(b"\0\x0fno".as_slice()));
    assert!(server.ask("a A").options.is_empty());
}

#[test]
fn matches_and_failures_are_counted() {
    let server =
        Fixture::new("template IN ANY counted {\nmatch ^(\\w+)\nanswer \"a A 10.0.0.{{ index .Match 1 }}\"\n}");
    let rcodes = ["1.counted A", "999.counted A", "1.counted MX"].map(|query| server.ask(query).rcode);
    assert_eq!(rcodes, ["NOERROR", "SERVFAIL", "NOERROR"]);
    let page = doorstep_server::metrics::scrape().into_string();
    let value = |name: &str, rtype: &str| {
        let mut lines = page.lines().filter(|line| line.contains("\"counted.\"") && line.contains(rtype));
        lines.find(|line| line.starts_with(name)).and_then(|line| line.rsplit(' ').next())
    };
    assert_eq!(value("coredns_template_matches_total", "\"A\""), Some("2"));
    assert_eq!(value("coredns_template_matches_total", "\"MX\""), Some("1"));
    assert_eq!(value("coredns_template_rr_failures_total", "\"A\""), Some("1"));
}

#[test]
fn what_cannot_work_is_warned_of() {
    for (option, cause) in [
        ("answer \"{{ .Name }} 60 IN A 10.0.0\"", "no IPv4 address"),
        ("answer \"{{ .name }} 60 IN A 10.0.0.1\"", "did you mean `Name`"),
        ("expr name()", "never true"),
    ] {
        assert!(
            matches!(&*warnings(&format!("template IN A {{\n{option}\n}}")), [only] if only.contains(cause)),
            "{option}"
        );
    }
}

#[test]
fn faults_are_refused_at_their_word() {
    assert_eq!(refusal("template AAAA IN").0, "AAAA");
    assert!(refusal("template IN aaaa").1.contains("did you mean `AAAA`"));
    for (option, marked, cause) in [
        ("rcode NOEROR", "NOEROR", "did you mean `NOERROR`"),
        ("anwser x", "anwser", "did you mean `answer`"),
        ("ederror 70000", "70000", "65535"),
        ("var len 1", "len", "another name"),
        ("answer {{.Name", "{{.Name", "expected a value or `}}`"),
        ("answer \"{{ if 1 }}\"", "\"{{ if 1 }}\"", "lacks its"),
        ("answer {{.Message.Extra}}", "{{.Message.Extra}}", "`.Message.Extra` is not supported"),
        ("answer \"{{printf `%+d` 1}}\"", "\"{{printf `%+d` 1}}\"", "`%+` in `printf` is not supported"),
        ("answer \"{{ js 1 }}\"", "\"{{ js 1 }}\"", "`js` is not supported"),
    ] {
        let (word, text) = refusal(&format!("template IN A {{\n{option}\n}}"));
        assert!(word == marked && text.contains(cause), "{text}");
    }
    for opening in ["{{ if 1 }}".repeat(9999), format!("{{{{ {}", "(".repeat(9999))] {
        assert!(Program::parse(&opening).is_err_and(|flaw| flaw.why.contains("nests")));
    }
}

proptest! {
    #[test]
    fn any_template_is_refused_or_answers(
        text in r"(\{\{ (if |range |with |else|end|\$a := )?((\.Name|\.Match|\.|\$a|1|-|`%é`|index|slice|printf|eq|\(|\)|\|) ){0,4}\}\}){1,3}"
    ) {
        if Program::parse(&text).is_ok() {
            let server = Fixture::new(&format!("template IN A {{\nanswer \"a TXT x{text}\"\n}}"));
            let reply = server.ask("a A");
            prop_assert_eq!(reply.rcode == "NOERROR", reply.answer.len() == 1);
        }
    }
}

#[test]
fn an_alias_asked_for_in_any_class_is_looked_up_in_the_internet_class() {
    let lines = "template ANY A alias.test {\nanswer \"{{ .Name }} 5 IN CNAME db.test.\"\n}\nhosts none {\n192.0.2.1 db.test\n}";
    let reply = Fixture::new(&format!("{lines}\nchaos")).ask("alias.test A CLASS255");
    assert_eq!(reply.answer, ["alias.test. 5 IN CNAME db.test.", "db.test. 3600 IN A 192.0.2.1"]);
}
