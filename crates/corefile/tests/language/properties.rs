use std::time::Duration;

use doorstep_corefile::{Source, Span, parse_duration};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::{World, outline, world};

/// Text made of the pieces that mean something to the parser.
fn soup() -> impl Strategy<Value = String> {
    const PIECES: &[&str] = &[
        " ",
        " ",
        " ",
        "\n",
        "\n",
        "\r\n",
        "\r",
        "\t",
        "a",
        "b",
        "é",
        " {\n",
        "\n}\n",
        "{",
        "}",
        "\"",
        "\" ",
        "\\",
        "#",
        ",",
        "{$V}",
        "{$",
        "{%",
        "%}",
        "(s)",
        "\nimport s\n",
        "\nimport f\n",
        "*",
        "\u{1b}",
        "\u{a0}",
    ];
    vec(select(PIECES), 0..30).prop_map(|pieces| pieces.concat())
}

/// A word as it is written, and its text.
fn word() -> impl Strategy<Value = (String, String)> {
    let quoted = "[a-c \t#\"\n{]{2,6}".prop_map(|text| (format!("\"{}\"", text.replace('"', "\\\"")), text));
    prop_oneof!["[a-c.:/][a-c\\\\\"]{0,4}".prop_map(|text| (text.clone(), text)), quoted]
}

/// A directive as it is written, and its outline.
fn directive() -> impl Strategy<Value = (String, String)> {
    let line = || {
        (vec(word(), 1..4), "[ \t]{1,3}").prop_map(|(words, gap)| {
            let (written, texts): (Vec<_>, Vec<_>) = words.into_iter().unzip();
            (written.join(&gap), texts.join("|"))
        })
    };
    line().prop_recursive(3, 12, 3, move |inner| {
        (line(), vec(inner, 1..4), select(&["\n", "\r\n", " # } \"\n\n"][..])).prop_map(|(head, options, end)| {
            let (written, outlines): (Vec<_>, Vec<_>) = options.into_iter().unzip();
            (format!("{} {{{end}{}{end}}}", head.0, written.join(end)), format!("{}({})", head.1, outlines.join("; ")))
        })
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000, rng_seed: RngSeed::Fixed(53), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn a_directive_reads_as_written_in_place_imported_and_in_canonical_form((written, expected) in directive()) {
        let world = world().file("f", &written);
        let canonical = world.parse(&format!(".\n{written}")).blocks[0].to_string();
        let snippet = format!("(s) {{\n{written}\n}}\n.\nimport s");
        for text in [format!(". {{\n{written}\n}}"), ".\nimport f".into(), snippet, canonical] {
            prop_assert_eq!(world.outline(&text), format!(".({expected})"));
        }
    }

    #[test]
    fn any_text_is_refused_in_print_or_survives_its_canonical_form(text in soup(), file in soup()) {
        let parsed = World { other_variables: Some("v".into()), ..world() }.file("f", &file).parse(&text);
        for fault in &parsed.diagnostics {
            let shown = fault.render(false);
            prop_assert!(shown.contains(&format!("{:?}", fault.span)), "{shown}");
            prop_assert!(!shown.contains(|c: char| c.is_control() && c != '\n'), "{shown}");
        }
        if !parsed.has_errors() {
            let canonical = String::from_iter(parsed.blocks.iter().map(|block| format!("{block}\n")));
            prop_assert_eq!(outline(&world().parse(&canonical)), outline(&parsed));
        }
    }

    #[test]
    fn any_range_can_be_shown(text in soup(), mark in any::<bool>(), start in 0..80usize, end in 0..80usize) {
        let span = Span::new(&Source::new("f", if mark { format!("\u{feff}{text}") } else { text }), start..end);
        let has_lines = !span.source().text().is_empty();
        let place = if has_lines { format!("f:{}:{}", span.line(), span.column()) } else { "f".into() };
        let title = format!("error: {place}: fault");
        prop_assert!(span.error("fault").render(false).starts_with(&title));
    }

    #[test]
    fn durations_add_up(hours in 0..9999u64, minutes in 0..999u64, milliseconds in 0..99_999u64) {
        let text = format!("{hours}h{minutes}m{}.{:03}s", milliseconds / 1000, milliseconds % 1000);
        let expected = Duration::from_millis((hours * 60 + minutes) * 60_000 + milliseconds);
        prop_assert_eq!(parse_duration(&text), Some(expected));
    }
}
