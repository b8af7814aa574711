use std::sync::Arc;

use doorstep_corefile::{Diagnostic, Directive, Source, System, parse};

use super::*;
use crate::Plugin;

/// Has a part for each argument, and warns of each that it builds.
struct Builder(Vec<Arc<String>>);

impl Plugin for Builder {
    fn setup(lines: &[Directive], setup: &mut Setup<'_>) -> Result<Option<Builder>, Diagnostic> {
        let words: Vec<_> = lines.iter().flat_map(|line| line.args.clone()).collect();
        Ok(Some(Builder(setup.each(&words, |setup, word| {
            setup.reuse(word.text.as_bytes(), |setup| {
                setup.report(word.warning("built"));
                match word.text.as_str() {
                    "reader" => drop(setup.variable("ELSEWHERE")),
                    "seeker" => {
                        drop(setup.read_optional_file("/no/such/file".as_ref(), Setup::WATCH_INTERVAL, word)?)
                    }
                    _ => {}
                }
                Ok(word.text.clone())
            })
        }))))
    }
}

fn load(earlier: &Config, lines: &str) -> Loaded {
    let loader = Loader::new(Registry::default().with::<Builder>("build").with::<Builder>("other").into());
    let source = Source::new("Corefile", format!("example.org {{\n{lines}\n}}"));
    loader.load_after(&earlier.parts, &source, &parse(&source, &System))
}

fn built(loaded: &Loaded) -> Vec<&str> {
    loaded.diagnostics.iter().map(|warning| warning.span.text()).collect()
}

#[test]
fn a_part_is_built_once_and_kept_for_as_long_as_each_load_uses_it() {
    let first = load(&Config::default(), "build a b a");
    let second = load(&first.config, "build a c");
    let third = load(&second.config, "build a b");
    assert_eq!([built(&first), built(&second), built(&third)], [vec!["a", "b"], vec!["c"], vec!["b"]]);
}

#[test]
fn a_part_that_depends_on_more_than_its_key_is_built_each_time() {
    let lines = "build a reader seeker";
    assert_eq!(built(&load(&load(&Config::default(), lines).config, lines)), ["reader", "seeker"]);
}

#[test]
fn a_directive_gets_all_of_its_lines_in_order_wherever_they_stand() {
    let loaded = load(&Config::default(), "other x\nbuild a\nbuild b\nother y\nbuild c");
    let parts = &loaded.config.blocks[0].plugin::<Builder>().unwrap().0;
    assert_eq!(Vec::from_iter(parts.iter().map(|part| part.as_str())), ["a", "b", "c"]);
}

/// A handover passes a cache on only if both versions give it the same fingerprint.
#[test]
fn a_fingerprint_is_the_hash_of_the_keys_and_the_canonical_lines() {
    let loaded = load(&Config::default(), "build  \"a b\" {\nc   d # comment\n}");
    let line = "build \"a b\" {\n    c d\n}";
    let bytes = [b"\x07example\x03org\0\0\x35", &line.len().to_be_bytes()[..], line.as_bytes()].concat();
    let expected = ring::digest::digest(&ring::digest::SHA256, &bytes);
    assert_eq!(loaded.config.blocks[0].chain[0].fingerprint, expected.as_ref());
}
