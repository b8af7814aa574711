use doorstep_corefile::{Block, Diagnostic, Parsed, Source, Span, System};

fn error_at(text: &str, word: &str) -> Diagnostic {
    let start = text.find(word).unwrap();
    Span::new(&Source::new("Corefile", text), start..start + word.len()).error(format!("unknown `{word}`"))
}

#[test]
fn the_line_is_shown_with_the_word_marked() {
    let fault = error_at(". {\r\n\tcahce 30\r\n}\r\n", "cahce").suggest("cahce", ["bind", "cache"]);
    assert_eq!(fault.to_string(), "Corefile:2:2: unknown `cahce` (did you mean `cache`?)");
    let expected = "\
error: Corefile:2:2: unknown `cahce`
  |
2 |     cahce 30
  |     ^^^^^
  |
  = help: did you mean `cache`?";
    assert_eq!(fault.render(false), expected);
    assert!(fault.render(true).contains("\x1b["));
}

#[test]
fn control_characters_stay_text() {
    let fault = error_at("\x07 a\x1b[2J\u{9b}\u{202e}\nb", "a\x1b[2J\u{9b}\u{202e}\nb").help("\x1b");
    for shown in [fault.to_string(), fault.render(false).replace('\n', "")] {
        assert!(shown.contains(r"a\u{1b}[2J\u{9b}\u{202e}\nb"), "{shown}");
        assert!(shown.chars().all(|c| c == ' ' || c.is_ascii_graphic()), "{shown}");
    }
}

#[test]
fn huge_lines_and_words_are_cut() {
    let filler = "é".repeat(100_000);
    let shown = error_at(&format!("{filler} word {filler}"), "word").render(false);
    assert!(shown.len() < 1000 && shown.contains("Corefile:1:100002") && shown.contains("é word é"), "{shown}");
    assert!(error_at(&filler, &filler).render(false).len() < 2000);
}

#[test]
fn suggestions() {
    let help = |written: &str, known: &[&str]| error_at("x", "x").suggest(written, known.iter().copied()).help;
    assert_eq!(help("FORWARD", &["file", "forward"]).unwrap(), "did you mean `forward`?");
    assert_eq!(help("force-tcp", &["prefer_udp", "force_tcp"]).unwrap(), "did you mean `force_tcp`?");
    assert_eq!(help("lgo", &["loop", "log"]).unwrap(), "did you mean `log`?");
    assert_eq!(help("fastest", &["a", "b", "c"]).unwrap(), "expected `a`, `b` or `c`");
    assert_eq!(help("fastest", &["a"; 17]), None);
    assert_eq!(help("fastest", &[]), None);
}

#[test]
fn types_cross_threads_and_errors_are_small() {
    fn shareable<T: Send + Sync + Clone + std::fmt::Debug>() {}
    shareable::<(Source, Block, Parsed, System)>();
    assert!(size_of::<Diagnostic>() < 128);
}
