use crate::{outline, world};

#[test]
fn blocks_and_words() {
    for (text, expected) in [
        ("", ""),
        ("# nothing\n", ""),
        ("a", "a()"),
        ("a { }", "a()"),
        ("a\n{\n}", "a()"),
        ("a { x\n} b {\n}", "a(x) b()"),
        ("a b, c,\n\n  d:53 {\nx\n}", "a|b|c|d:53(x)"),
        ("a,b \"\" {\n}", "a,b()"),
        ("a b\nx 1\ny {\nz\n}\n", "a|b(x|1; y(z))"),
        (". {\nx 1 {\ny 2 {\nz\n}\nw\n}\nv\n}", ".(x|1(y|2(z); w); v)"),
        (". {\nx { y 1 }\nz { }\nw { v { u } }\n}", ".(x(y|1); z; w(v(u)))"),
        (". { # a {\n# \"b\nx 1#c\ny \"#d\" # e\n}#f", ".(x|1; y|#d)"),
        (".\nx \"a b\" \"\" \"c\"d e\"f\"", ".(x|a b||c|d|e\"f\")"),
        (
            r#".
            x "a\"b" "c\\" "\d" "\\\"" e\"#,
            r#".(x|a"b|c\\|\d|\\"|e\)"#,
        ),
        (".\nx \"a\nb\" c\ny", ".(x|a\nb|c; y)"),
        (". \"{\"\nx\n\"}\"", ".(x)"),
        (".\nx\u{a0}a\u{3000}b", ".(x|a|b)"),
        (".\nx {type} a{2} {\"b\":{c}} \\{ \"d{\" import", ".(x|{type}|a{2}|{\"b\":{c}}|\\{|d{|import)"),
    ] {
        assert_eq!(world().outline(text), expected, "{text}");
    }
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let text = "a,\nb {\n    x \"1\n2\" { # note\n        y\n    }\n}\n";
    for saved in [
        text.replace('\n', "\r\n"),
        text.replace('\n', "\r\r\n"),
        format!("\u{feff}{text}"),
        text.replace(' ', "\t"),
        format!("\n\n{}", text.trim_end()),
    ] {
        assert_eq!(world().outline(&saved), "a|b(x|1\n2(y))", "{saved:?}");
    }
}

#[test]
fn variables_are_replaced_in_every_word_and_never_split() {
    let world = world().set("Z", "a,").set("N", "x").set("V", "1 2").set("INNER", "<{%N%}>");
    assert_eq!(
        world.outline("{$Z}\nb:{%N%} {\n{$N} {$V} \"{$N}{$N}\" {$INNER} {$} {$N\n}"),
        "a|b:x(x|1 2|xx|<x>|{$}|{$N)"
    );
}

#[test]
fn an_argument_that_expands_to_nothing_stays() {
    let parsed = world().set("EMPTY", "").parse(".\nx {$UNSET} 2{$UNSET}0 {$EMPTY}");
    let args = parsed.blocks[0].directives[0].args.iter().map(|arg| (arg.text.as_str(), arg.has_unset_variable()));
    assert_eq!(Vec::from_iter(args), [("", true), ("20", true), ("", false)]);
}

#[test]
fn a_key_that_expands_to_nothing_goes_and_so_does_a_block_without_keys() {
    let parsed = world().parse("{$UNSET} a {\n}\n{$UNSET} {\nx\n}");
    assert_eq!(outline(&parsed), "a()");
    assert_eq!(parsed.keyless[0].directives[0].name.text, "x");
    assert!(!parsed.has_errors() && parsed.diagnostics[0].span.line() == 3);
}

#[test]
fn spans_count_characters_from_one() {
    let parsed = world().parse("\u{feff}a {\r\n\té \"b c\"\r\n}");
    let (key, arg) = (&parsed.blocks[0].keys[0].span, &parsed.blocks[0].directives[0].args[0].span);
    assert_eq!((key.line(), key.column(), key.range()), (1, 1, 3..4));
    assert_eq!((arg.to_string().as_str(), arg.column(), arg.text()), ("Corefile:2", 4, "\"b c\""));
}

#[test]
fn an_option_knows_of_a_brace_on_its_line() {
    let parsed = world().parse("(s) { c }\n. {\nx {\na\nimport s\nb 1 }\n}");
    let braces = parsed.blocks[0].directives[0].options.iter().map(|o| o.trailing_brace().map(|s| format!("{s:?}")));
    assert_eq!(Vec::from_iter(braces), [None, None, Some("Corefile:6:5".to_owned())]);
}

#[test]
fn canonical_text() {
    let parsed = world().parse("a,   b { # note\nx \"1\" \"2 \\\"3\" \"\" { y }\nz { }\n}");
    assert_eq!(parsed.blocks[0].to_string(), "a b {\n    x 1 \"2 \\\"3\" \"\" {\n        y\n    }\n    z\n}");
}
