//! Where Ansible's Jinja differs from the engine's own.

use std::path::Path;

use minijinja::machinery::{Token, tokenize};
use minijinja::syntax::SyntaxConfig;
use minijinja::value::{Kwargs, ValueKind};
use minijinja::{Environment, Error, State, UndefinedBehavior, Value};

use super::{convert, filters, invalid, ipaddr, text_filters};
use crate::data::python;
use crate::inventory::files;

pub fn environment() -> Environment<'static> {
    let mut environment = Environment::new();
    environment.set_syntax(SyntaxConfig::builder().trim_blocks(true).build().unwrap_or_default());
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_debug(true);
    environment.set_unknown_method_callback(minijinja_contrib::pycompat::unknown_method_callback);
    environment.set_formatter(|out, _, value| match value.kind() {
        ValueKind::None | ValueKind::Undefined => Ok(()),
        ValueKind::String | ValueKind::Number => Ok(write!(out, "{value}")?),
        _ => Ok(out.write_str(&python::repr(&convert::to_node(value)?))?),
    });
    environment.add_function("lookup", lookup);
    filters::add(&mut environment);
    ipaddr::add(&mut environment);
    text_filters::add(&mut environment);
    environment
}

fn lookup(state: &State, plugin: &str, term: &str, options: Kwargs) -> Result<Value, Error> {
    let default: Option<Value> = options.get("default")?;
    options.assert_all_used()?;
    match plugin.trim_start_matches("ansible.builtin.") {
        "env" => Ok(std::env::var(term).ok().map(Value::from).or(default).unwrap_or_else(|| "".into())),
        "vars" => convert::sound(state.lookup(term).or(default).unwrap_or_default()),
        "file" if term.starts_with('/') => {
            let bytes = files::bytes(Path::new(term)).map_err(|fault| invalid(fault.message))?;
            Ok(String::from_utf8_lossy(&bytes).trim_end().into())
        }
        "file" => Err(invalid("the path must be absolute; start it with `inventory_dir`")),
        other => Err(invalid(format!("the lookup `{other}` is not supported; give the value with -e"))),
    }
}

/// Rewrites a template so that the engine reads it as Ansible would. Lines stay where they are.
///
/// - Inside `{{ }}`, a backslash in a string stands for itself.
/// - `a.b.c | default(...)` and `a.b.c is defined` work even if `a` is undefined.
/// - `ansible.builtin.` before a filter or test means nothing.
pub fn translate(source: &str) -> String {
    let tokens = tokenize(source, false, SyntaxConfig::default()).map_while(Result::ok);
    let (tokens, ranges): (Vec<_>, Vec<_>) =
        tokens.map(|(token, span)| (token, span.start_offset as usize..span.end_offset as usize)).unzip();
    let mut edits = Vec::new();
    let mut prints = false;
    for (index, range) in ranges.iter().cloned().enumerate() {
        let follows_dot = index > 0 && matches!(tokens[index - 1], Token::Dot | Token::Pipe);
        match &tokens[index..] {
            [Token::VariableStart | Token::BlockStart, ..] => prints = matches!(tokens[index], Token::VariableStart),
            [Token::String(_), ..] if prints => edits.push((range.clone(), source[range].replace('\\', r"\\"))),
            [Token::Ident("ansible"), Token::Dot, Token::Ident("builtin"), Token::Dot, ..] => {
                edits.push((range.start..ranges[index + 3].end, String::new()));
            }
            [Token::Ident(name), rest @ ..] if !follows_dot && !KEYWORDS.contains(name) => {
                let steps = guarded_steps(rest);
                edits.extend(steps.iter().map(|_| (range.start..range.start, "(".into())));
                let ends = steps.iter().map(|step| ranges[index + step].end);
                edits.extend(ends.map(|end| (end..end, "|d({}))".into())));
            }
            _ => {}
        }
    }
    edits.sort_by_key(|(range, _)| (range.start, range.end));
    let (mut translated, mut copied) = (String::new(), 0);
    for (range, text) in edits {
        if let Some(kept) = source.get(copied..range.start) {
            translated.extend([kept, &text]);
            copied = range.end;
        }
    }
    translated + &source[copied..]
}

const KEYWORDS: [&str; 7] = ["if", "elif", "else", "in", "not", "and", "or"];

/// Where each `.name` and `[key]` at the start of `tokens` begins, if `default` or `is defined` comes after them.
fn guarded_steps(tokens: &[Token]) -> Vec<usize> {
    const LONGEST: usize = 100;
    let tokens = &tokens[..tokens.len().min(LONGEST)];
    let (mut steps, mut at) = (Vec::new(), 0);
    loop {
        let length = match &tokens[at..] {
            [Token::Dot, Token::Ident(_) | Token::Int(_), ..] => Some(2),
            [Token::BracketOpen, ..] => bracketed(&tokens[at..]),
            [Token::Pipe, Token::Ident("default" | "d"), ..]
            | [Token::Ident("is"), Token::Ident("defined" | "undefined"), ..]
            | [Token::Ident("is"), Token::Ident("not"), Token::Ident("defined" | "undefined"), ..] => return steps,
            _ => None,
        };
        let Some(length) = length else { return Vec::new() };
        steps.push(at);
        at += length;
    }
}

/// The number of tokens up to and with the bracket that closes the first.
fn bracketed(tokens: &[Token]) -> Option<usize> {
    let mut depth = 0;
    let last = tokens.iter().position(|token| {
        depth += i32::from(matches!(token, Token::BracketOpen)) - i32::from(matches!(token, Token::BracketClose));
        depth == 0
    });
    last.map(|last| last + 1)
}
