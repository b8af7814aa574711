use crate::{World, outline, world};

#[test]
fn f22_a_glued_brace_is_blamed_on_its_own_line() {
    let text = ". {\n    hosts f example.com{\n        fallthrough\n    }\n    cache\n}\nb {\n}\n";
    assert_eq!(
        world().faults(text),
        ["Error Corefile:2:24: `example.com{` has no space before its `{` \
          (put a space before `{`, or quote the word if the brace is part of it)"]
    );
    assert_eq!(outline(&world().parse(text)), ".(hosts|f|example.com(fallthrough); cache) b()");
}

#[test]
fn each_mistake_is_one_error_at_its_place() {
    for (text, fault) in [
        (".:53{\nx\n}", "1:5: `.:53{` has no space before"),
        ("(s){\nx\n}\na {\nimport s\n}", "1:4: `(s){` has no space before"),
        (". {\nx {\ny}\n}", "3:2: `y}` has no space before"),
        (". {\nx {y\n}\n}", "2:3: `{y` has no space after"),
        (". {\nx {\ny {\nz\n}}\n}", "5:1: `}}` has no space after"),
        (". {\nx\n{\ny\n}\n}", "3:1: this `{` does not follow a directive"),
        (". {\nx {\n} y\n}", "3:3: `y` follows a `}`"),
        (". { x }", "1:7: a `}` on a directive's line"),
        (". {\nx\n", "1:3: this `{` is never closed"),
        (".\nx {\ny\n", "2:3: this `{` is never closed"),
        ("(s) {\nx\n", "1:5: this `{` is never closed"),
        ("a {\n}\n}\nb {\n}", "3:1: this `}` closes nothing"),
        ("a, {\n}", "1:1: no zone follows `a,`"),
        ("a,", "1:1: no zone follows `a,`"),
        ("a , b {\n}", "1:3: this comma has no zone"),
        (". {\nx \"a\n}", "2:3: this quote is never closed"),
        (". {\nx \"a\ny \" b \"\n}", "2:3: this quote is never closed"),
        ("(s)\nx", "1:1: the snippet `s` has no `{`"),
        ("(s) {\n}\n(s) {\n}", "3:1: the snippet `s` is defined twice"),
        (".\0 \0{\0", "1:2: the file holds NUL bytes"),
        (". {\rx\r}\r", "1:4: the file's lines end in a carriage return"),
    ] {
        world().assert_fault(text, &format!("Error Corefile:{fault}"));
    }
}

#[test]
fn slips_with_which_coredns_starts_are_warnings() {
    for (text, fault, expected) in [
        (". {\nx\n}\n}\n}\n", "4:1: this `}` closes nothing", ".(x)"),
        (". {\nx {\ny\n}\n", "1:3: this `{` is never closed", ".(x(y))"),
        (".\nx\n}\nb {\n}", "3:1: this `}` ends a block that has no `{`", ".(x) b()"),
        (".\nx 1#a 2", "2:4: a `#` inside a word", ".(x|1|2)"),
        (".\nx \"a\ny \"b\"", "2:3: this quote runs over its line", ".(x|a\ny |b\")"),
        (".\nx {}", "2:3: `{}` is a word", ".(x|{})"),
    ] {
        world().assert_fault(text, &format!("Warning Corefile:{fault}"));
        assert_eq!(outline(&world().parse(text)), expected);
    }
}

#[test]
fn all_faults_are_reported_and_a_snippets_only_once() {
    let parsed = world().parse("(s) {\nimport lost\n}\na{\nimport s\n}\nb, {\nimport s\n}");
    assert_eq!(Vec::from_iter(parsed.diagnostics.iter().map(|fault| fault.span.line())), [4, 2, 7]);
}

#[test]
fn a_variable_cannot_change_the_structure() {
    world().set("B", "}").assert_fault(".\nx {$B}", "Error Corefile:2:3: a variable cannot stand for a brace");
    assert_eq!(world().set("V", "1\n}\nb {").outline(". {\nx {$V}\n}"), ".(x|1\n}\nb {)");
}

#[test]
fn unset_variables_are_no_error_away_from_the_server() {
    let text = "{$ZONE}, b {\nimport {$FOLDER}/extra\n}";
    assert_eq!(world().parse(text).diagnostics.iter().filter(|fault| fault.is_error()).count(), 2);
    World { lacks_variables: true, ..world() }
        .assert_fault(text, "Warning Corefile:2:8: `{$FOLDER}/extra` holds an unset");
}
