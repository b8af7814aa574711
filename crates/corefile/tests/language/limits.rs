use doorstep_corefile::{Source, System, limits, parse};

use crate::{World, world};

#[track_caller]
fn assert_refused(world: &World, text: &str, reason: &str) {
    let parsed = world.parse(text);
    assert!(matches!(parsed.diagnostics.as_slice(), [only] if only.is_error() && only.message.contains(reason)));
    assert!(parsed.blocks.is_empty());
}

/// Snippets of which each imports the one before, `width` times.
fn chain(leaf: &str, length: usize, width: usize) -> String {
    let links = (1..length).map(|n| format!("(s{n}) {{\n{}}}\n", format!("import s{}\n", n - 1).repeat(width)));
    format!("(s0) {{\n{leaf}\n}}\n{}.\nimport s{}", String::from_iter(links), length - 1)
}

#[test]
fn import_depth() {
    assert_eq!(world().outline(&chain("x", limits::IMPORT_DEPTH, 1)), ".(x)");
    assert_refused(&world(), &chain("x", limits::IMPORT_DEPTH + 1, 1), "nested more than 32");
}

#[test]
fn import_bombs() {
    assert_refused(&world(), &chain("", 30, 10), "more than 10000 imports");
    assert_refused(&world(), &chain(&"x".repeat(100_000), 30, 10), "more than 8 MiB");
    let world = world().file("big", &format!("#{}", "x".repeat(1 << 20)));
    assert_refused(&world, &"import big\n".repeat(9), "more than 8 MiB");
}

#[test]
fn nesting() {
    let nested = |depth| format!(".\n{}{}", "x {\n".repeat(depth), "}\n".repeat(depth));
    assert_eq!(world().parse(&nested(limits::NESTING)).diagnostics, []);
    assert_refused(&world(), &nested(limits::NESTING + 1), "nested more than 16");
    assert_refused(&world(), &nested(100_000), "nested more than 16");
}

#[test]
fn size() {
    assert_refused(&world(), &" ".repeat(limits::TEXT_BYTES + 1), "more than 8 MiB");
    assert_refused(&world(), &"x ".repeat(limits::WORDS + 1), "more than 1000000 words");
    let parsed = parse(&Source::new("Corefile", "import /dev/zero"), &System);
    assert_eq!(parsed.diagnostics[0].message, "cannot import /dev/zero: the file is larger than 8 MiB");
}

#[test]
fn variables() {
    assert_refused(&world().set("A", "a{$A}"), ".\nx {$A}", "nested more than 8");
    assert_refused(&world().set("A", &"{$A}".repeat(1000)), ".\nx {$A}", "more than 8 MiB");
}

#[test]
fn errors_end_the_reading_and_warnings_do_not() {
    let parsed = world().parse(&"a{\n}\n".repeat(1000));
    assert_eq!(parsed.diagnostics.len(), limits::ERRORS + 1);
    assert!(parsed.diagnostics[limits::ERRORS].message.starts_with("more than 100 errors"));

    let parsed = world().parse(&"a {\nimport *.none\n}\n".repeat(1000));
    assert_eq!((parsed.blocks.len(), parsed.diagnostics.len()), (1000, limits::ERRORS));
}
