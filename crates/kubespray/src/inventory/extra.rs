//! Extra variables: `-e KEY=VALUE`, `-e JSON` and `-e @FILE`.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use doorstep_corefile::{Diagnostic, Source, Span};

use super::files::{self, Text};
use crate::data::vault::Vault;
use crate::data::{Map, Node, insert, yaml};

pub fn read(argument: &str, vault: &Vault) -> Result<Arc<Map>, Diagnostic> {
    if let Some(path) = argument.strip_prefix('@') {
        return files::as_variables(&Text::read(&files::with_home(Path::new(path)), vault)?.yaml()?);
    }
    let source = Source::new("--extra-vars", argument);
    if argument.starts_with(['{', '[']) {
        return files::as_variables(&yaml::parse(&source, None)?);
    }
    let mut variables = Map::new();
    for range in words(argument).map_err(|at| Span::new(&source, at..argument.len()).error("this is never closed"))? {
        let word = Span::new(&source, range);
        let fault = || word.error("expected `name=value`").help("quote a value with spaces; write a file as `@FILE`");
        let (name, value) = word.text().split_once('=').ok_or_else(fault)?;
        let value = value.replace(r"\\", "\0").replace(r"\n", "\n").replace(r"\t", "\t");
        let value = value.replace("\\\"", "\"").replace(r"\'", "'").replace('\0', r"\");
        let unquoted = ['"', '\''].iter().find_map(|quote| value.strip_prefix(*quote)?.strip_suffix(*quote));
        insert(&mut variables, Node::text(name, &word), Node::text(unquoted.unwrap_or(&value), &word));
    }
    Ok(Arc::new(variables))
}

/// Splits at blanks outside quotes and Jinja tags. Fails with the start of a word in which one of those stays open.
fn words(text: &str) -> Result<Vec<Range<usize>>, usize> {
    let bytes = text.as_bytes();
    let (mut words, mut start, mut at) = (Vec::new(), 0, 0);
    let (mut quote, mut tags) = (None, 0_usize);
    while at < bytes.len() {
        let mut length = 1;
        match (&bytes[at..], quote) {
            ([b'\\', _, ..], _) => length = 2,
            ([mark @ (b'"' | b'\''), ..], None) => quote = Some(*mark),
            ([mark, ..], Some(open)) if *mark == open => quote = None,
            ([b'{', b'{' | b'%' | b'#', ..], None) => (tags, length) = (tags + 1, 2),
            ([b'}' | b'%' | b'#', b'}', ..], None) => (tags, length) = (tags.saturating_sub(1), 2),
            ([b' ' | b'\n', ..], None) if tags == 0 => words.push(std::mem::replace(&mut start, at + 1)..at),
            _ => {}
        }
        at += length;
    }
    words.push(start..bytes.len());
    words.retain(|word| !word.is_empty());
    if quote.is_some() || tags > 0 { Err(start) } else { Ok(words) }
}
