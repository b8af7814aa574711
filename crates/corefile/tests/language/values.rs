use std::time::Duration;

use doorstep_corefile::{Diagnostic, Directive, parse_duration};

use crate::world;

fn directive(text: &str) -> Directive {
    world().parse(&format!(".\n{text}")).blocks.remove(0).directives.remove(0)
}

#[track_caller]
fn assert_error<T: std::fmt::Debug>(result: Result<T, Diagnostic>, start: &str) {
    let shown = result.unwrap_err().to_string();
    assert!(shown.starts_with(&format!("Corefile:{start}")), "{shown}");
}

#[test]
fn durations_are_gos() {
    for (text, nanoseconds) in [
        ("0", 0),
        ("-0s", 0),
        ("+5s", 5_000_000_000),
        ("1h30m", 5_400_000_000_000),
        ("1.5ms2ns", 1_500_002),
        (".25us", 250),
        ("5.\u{b5}s", 5_000),
        ("1\u{3bc}s", 1_000),
        ("1.9ns", 1),
        ("0.100000000000000000000000001h", 360_000_000_000),
        ("2562047h47m16.854775807s", i64::MAX as u64),
    ] {
        assert_eq!(parse_duration(text), Some(Duration::from_nanos(nanoseconds)), "{text}");
    }
    for text in
        ["", "+", "5", "00", "s", ".s", "1d", "1S", "1 s", "1s1", "1..2s", "-1s", "1e3s", "2562047h47m16.854775808s"]
    {
        assert_eq!(parse_duration(text), None, "{text}");
    }
}

#[test]
fn words_say_what_is_wrong_with_them() {
    let word = |text: &str| directive(&format!("x {text}")).args.remove(0);
    assert_eq!(word("2s").duration(), Ok(Duration::from_secs(2)));
    assert_error(word("30").duration(), "2:3: expected a duration, found `30` (add a unit, as in `30s`)");
    assert_error(word("-1s").duration(), "2:3: expected a duration, found `-1s` (it cannot be negative)");
    assert_error(word("{$T}").duration(), "2:3: expected a duration, found an empty word (`{$T}` holds a variable");

    assert_eq!(word("+9").integer(1..=9u8), Ok(9));
    for text in ["0", "10", "256", "-1", "1.0"] {
        assert_error(word(text).integer(1..=9u8), &format!("2:3: expected a whole number from 1 to 9, found `{text}`"));
    }
    assert_error(word("3;").integer(1..=9), "2:3: expected a whole number from 1 to 9, found `3;` (`;` separates");

    let choices = [("random", 1), ("sequential", 2)];
    assert_eq!(word("sequential").choice(&choices), Ok(2));
    assert_error(word("Random").choice(&choices), "2:3: unknown value `Random` (did you mean `random`?)");
}

#[test]
fn a_wrong_count_marks_the_first_spare_argument_or_the_name() {
    let line = directive("x a b");
    assert_eq!(line.exactly::<2>().unwrap()[1].text, "b");
    assert_eq!((line.between(2, 2).unwrap().len(), line.at_least(2).unwrap().len()), (2, 2));
    assert_error(line.exactly::<0>(), "2:3: `x` takes no arguments, but has 2");
    assert_error(line.between(0, 1), "2:5: `x` takes at most 1 argument, but has 2");
    assert_error(line.between(3, 4), "2:1: `x` takes 3 to 4 arguments, but has 2");
    assert_error(directive("x").at_least(1), "2:1: `x` takes at least 1 argument, but has none");
    assert_error(directive("x a; y b").exactly::<1>(), "2:3: `x` takes 1 argument, but has 3 (`;` separates");
}

#[test]
fn options() {
    assert_eq!(directive("x { }").no_options(), Ok(()));
    let line = directive("x {\n  polcy a\n}");
    assert_error(line.no_options(), "3:3: `x` takes no options, but has `polcy`");
    assert_eq!(
        line.unknown_option(&line.options[0], &["expire", "policy"]).to_string(),
        "Corefile:3:3: `x` has no option `polcy` (did you mean `policy`?)"
    );
}
