use proptest::prelude::*;

use super::parser;
use crate::testing::{Fixture, refusal, warnings};

fn holds(expression: &str, query: &str) -> bool {
    let server = Fixture::new(&format!("template IN ANY {{\nexpr \"{expression}\"\n}}"));
    server.ask(query).rcode == "NOERROR"
}

#[test]
fn each_expression_tells_two_queries_apart() {
    for (expression, yes, no) in [
        ("incidr(client_ip(), '10.0.0.0/8')", "a A", "a A +from=192.0.2.1:1"),
        ("incidr(client_ip(), '2001:0DB8::/32')", "a A +from=[2001:db8::1]:1", "a A"),
        ("any(['192.0.2.0/24', '10.0.0.0/8'], incidr(client_ip(), #))", "a A", "a A +from=198.51.100.1:1"),
        ("all(split(name(), '.'), {len(#) < 3}) and none([1], # == 2)", "ab.c A", "abc.d A"),
        ("incidr(client_ip(), '::ffff:10.0.0.0/104')", "a A", "a A +from=192.0.2.1:1"),
        ("type() in ['A', 'AAAA']", "a AAAA", "a MX"),
        ("type() not in ['A', upper('mx')]", "a TXT", "a MX"),
        (r"name() matches '^abc\\..*\\.com\\.$'", "abc.x.com A", "abcd.x.com A"),
        ("type() == 'A' && name() == 'a.' || port() == '7'", "b MX +from=10.0.0.1:7", "b A"),
        ("!do() and not (proto() == 'tcp')", "a A", "a A +tcp"),
        ("bufsize() > +500 + 6 * 2", "a A +size=513", "a A"),
        ("size() % 2 == 1 ? id() == 0x1234 : opcode() != 0", "a A", "ab A"),
        ("split(name(), '.')[-2] + class() == 'orgIN'", "a.org A", "a.net A"),
        ("name() startsWith 'a' && server_ip() + server_port() endsWith '.153'", "a A", "b A"),
        ("int(trimSuffix(name(), '.')) >= 10", "12 A", "x A"),
        ("int(port()) not in 1..1000 + 23", "a A", "a A +from=10.0.0.1:1023"),
        ("name()[:2] + name()[-3:99] == 'abrg.'", "abc.org A", "ac.org A"),
        ("split(name(), '.')[1:] | join('-') | hasPrefix('b-c')", "a.b.c A", "b.c A"),
        ("['10.0.0.0/8'] | any(incidr(client_ip(), #))", "a A", "a A +from=192.0.2.1:1"),
        ("({'a.': 1, b: 2}[name()] ?? 7) == 7 && type() in {A: 0}", "b A", "a A"),
    ] {
        assert!(holds(expression, yes) && !holds(expression, no), "{expression}");
    }
}

#[test]
fn faults_are_refused_by_name() {
    for (expression, cause) in [
        ("port() == 53", "needs a string here, but has an integer"),
        ("now() > 1", "function `now` is not supported"),
        ("count([1], true) > 1", "function `count` is not supported"),
        ("size() > 1.5", "fraction is not supported"),
        ("len(1..3) > 1", "range that does not follow `in` is not supported"),
        ("name().x", "operator `.` is not supported"),
        ("1 < size() < 99", "chain of comparisons is not supported"),
        ("size() / 2 > 1", "operator `/` is not supported"),
        ("incidr(client_ip(), 10.0.0.0/8)", "needs quotes"),
        ("port() in [53, 54]", "needs an integer here, but has a string"),
        ("len(size()) > 1", "cannot take an integer"),
        ("type() == A", "`A` is unknown"),
        ("incidr(client_ip(), '10.0.0.0')", "no network"),
        (r"name() matches 'a\.b'", "double the backslash"),
        ("name() matches '('", "unclosed group"),
        ("name(1) == ''", "takes 0"),
        (&"(".repeat(5000), "nests"),
        (&format!("name(){}", "|lower()".repeat(5000)), "nests"),
        (&"!".repeat(5000), "nests"),
        (&format!("1{}", "+1".repeat(5000)), "nests"),
    ] {
        let (marked, text) = refusal(&format!("template IN A {{\nexpr {expression}\n}}"));
        assert!(marked == expression && text.contains(cause), "{text}");
    }
}

#[test]
fn a_long_list_of_alternatives_is_not_nesting() {
    let alternatives: Vec<_> = (0..1000).map(|n| format!("name() == 'n{n}.'")).collect();
    assert!(holds(&alternatives.join(" || "), "n999 A"));
}

#[test]
fn the_usual_slips_are_named() {
    let view = |expression: &str| format!("view a {{\nexpr {expression}\n}}");
    let (marked, text) = refusal(&view("incidr(client_ip(), \"10.0.0.0/8\")"));
    assert!(marked == "\"10.0.0.0/8\"" && text.contains("single ones"), "{text}");
    for (expression, odd) in [("name() endsWith '.org'", "`.org`"), ("name() not in ['a.', 'B.']", "`B.`")] {
        assert!(matches!(&*warnings(&view(expression)), [only] if only.contains(odd)), "{expression}");
    }
    assert!(warnings(&view("name() == 'a.' || name() startsWith 'b'")).is_empty());
}

proptest! {
    #[test]
    fn no_expression_panics_or_holds_with_its_negation(
        text in r"-?(name\(\)|size\(\)|'é'|\[1, 'a'\]|0x7fffffffffffffff|nil)(\[-?[0-2]?:?-?[0-2]?\]| (in|in 1\.\.|\+|\*|%|<|==|\?\?) -?([01]|'é'|\[nil\])| \| (len|int|string)\(\)){0,3}"
    ) {
        let negated = format!("!({text})");
        if parser::parse(&negated, None).is_ok() {
            prop_assert!(!holds(&text, "a A") || !holds(&negated, "a A"));
        }
    }
}
