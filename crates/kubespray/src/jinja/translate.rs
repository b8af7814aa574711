//! Rewrites a template so that the engine reads it as Ansible would. Lines stay where they are.

use std::collections::HashSet;
use std::ops::Range;

use minijinja::machinery::{Token, tokenize};
use minijinja::syntax::SyntaxConfig;

use super::growing;

const KEYWORDS: [&str; 7] = ["if", "elif", "else", "in", "not", "and", "or"];
/// Tokens that are looked at from one place. This keeps the work linear.
const LOOKAHEAD: usize = 100;

/// A part of the template, and the text for its place.
type Edit = (Range<usize>, String);

/// What a backslash in a string between `{{ }}` is.
#[derive(Clone, Copy, PartialEq)]
pub enum Backslash {
    /// In a variable's value.
    Plain,
    /// In a template file.
    Escape,
}

pub fn translate(source: &str, backslash: Backslash) -> String {
    let mut source = rewrite(&rewrite(source, lazy_defaults), growing_variables);
    if backslash == Backslash::Plain {
        source = rewrite(&source, plain_backslashes);
    }
    rewrite(&rewrite(&source, spellings), guarded_paths)
}

struct Template<'a> {
    source: &'a str,
    tokens: Vec<Token<'a>>,
    ranges: Vec<Range<usize>>,
}

fn rewrite(source: &str, rule: fn(&Template) -> Vec<Edit>) -> String {
    let tokens = tokenize(source, false, SyntaxConfig::default()).map_while(Result::ok);
    let (tokens, ranges) = tokens.map(|(token, at)| (token, at.start_offset as usize..at.end_offset as usize)).unzip();
    let mut edits = rule(&Template { source, tokens, ranges });
    edits.sort_by_key(|(range, _)| (range.start, range.end));
    let (mut rewritten, mut copied) = (String::new(), 0);
    for (range, text) in edits {
        if let Some(kept) = source.get(copied..range.start) {
            rewritten.extend([kept, &text]);
            copied = range.end;
        }
    }
    rewritten + &source[copied..]
}

impl Template<'_> {
    fn from(&self, index: usize) -> &[Token<'_>] {
        &self.tokens[index..self.tokens.len().min(index + LOOKAHEAD)]
    }

    fn before(&self, index: usize, text: &str) -> Edit {
        (self.ranges[index].start..self.ranges[index].start, text.into())
    }

    fn after(&self, index: usize, text: &str) -> Edit {
        (self.ranges[index].end..self.ranges[index].end, text.into())
    }

    /// Each variable with what follows it, such as `a.b[c]`: its first token, and the last of each of its parts.
    fn paths(&self) -> impl Iterator<Item = (usize, Vec<usize>)> {
        let is_variable = |&index: &usize| match self.tokens[index - 1..] {
            [Token::Dot | Token::Pipe, ..] => false,
            [_, Token::Ident(name), ..] => !KEYWORDS.contains(&name),
            _ => false,
        };
        (1..self.tokens.len()).filter(is_variable).map(|first| {
            let next = |&last: &usize| match self.from(first).get(last + 1 - first..)? {
                [Token::Dot, Token::Ident(_) | Token::Int(_), ..] => Some(last + 2),
                rest @ [Token::BracketOpen, ..] => Some(last + 1 + closing(rest)?),
                _ => None,
            };
            (first, std::iter::successors(Some(first), next).collect())
        })
    }
}

/// How many brackets of any kind are open after each token.
fn depths(tokens: &[Token]) -> impl Iterator<Item = i32> {
    tokens.iter().scan(0, |depth, token| {
        *depth += i32::from(matches!(token, Token::BracketOpen | Token::ParenOpen | Token::BraceOpen));
        *depth -= i32::from(matches!(token, Token::BracketClose | Token::ParenClose | Token::BraceClose));
        Some(*depth)
    })
}

/// The position of the bracket that closes the first token.
fn closing(tokens: &[Token]) -> Option<usize> {
    depths(tokens).position(|depth| depth == 0)
}

/// `a | default(b.c)` does not need `b` while `a` is defined.
fn lazy_defaults(template: &Template) -> Vec<Edit> {
    let edits = |(first, ends): (usize, Vec<usize>)| {
        let last = *ends.last()?;
        let [Token::Pipe, Token::Ident("default" | "d"), Token::ParenOpen, ..] = template.from(last + 1) else {
            return None;
        };
        let open = last + 3;
        let call = &template.from(open)[..closing(template.from(open))?];
        let has_options = call.iter().zip(depths(call)).any(|step| matches!(step, (Token::Comma | Token::Assign, 1)));
        let has_variable = call.iter().any(|token| matches!(token, Token::Ident(_)));
        let path = template.source[template.ranges[first].start..template.ranges[last].end].replace('\n', " ");
        let condition = format!(") if {path} is undefined else none");
        (has_variable && !has_options)
            .then(|| [template.after(open, "("), template.before(open + call.len(), &condition)])
    };
    template.paths().filter_map(edits).flatten().collect()
}

/// `a.b.c | default(...)` and `a.b.c is defined` work even if `a` is undefined.
fn guarded_paths(template: &Template) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (first, mut ends) in template.paths() {
        if let [Token::Pipe, Token::Ident("default" | "d"), ..]
        | [Token::Ident("is"), Token::Ident("defined" | "undefined"), ..]
        | [Token::Ident("is"), Token::Ident("not"), Token::Ident("defined" | "undefined"), ..] =
            template.from(ends.pop().unwrap_or(first) + 1)
        {
            edits
                .extend(ends.into_iter().flat_map(|end| [template.before(first, "("), template.after(end, "|d({}))")]));
        }
    }
    edits
}

/// `{% set a = [] %}` gives a list that `a.append(...)` can change.
fn growing_variables(template: &Template) -> Vec<Edit> {
    let changed = template.tokens.windows(3).filter_map(|tokens| match tokens {
        [Token::Ident(name), Token::Dot, Token::Ident(method)] if growing::METHODS.contains(method) => Some(*name),
        _ => None,
    });
    let mut changed: HashSet<&str> = changed.collect();
    // After `{% set b = a %}`, a change to `b` is one to `a`.
    for tokens in template.tokens.windows(5).rev() {
        if let [Token::Ident("set"), Token::Ident(alias), Token::Assign, Token::Ident(name), Token::BlockEnd] = tokens
            && changed.contains(alias)
        {
            changed.insert(name);
        }
    }
    let (mut edits, mut is_open) = (Vec::new(), false);
    for index in 0..template.tokens.len() {
        match template.from(index) {
            [Token::BlockStart, Token::Ident("set"), Token::Ident(name), Token::Assign, ..]
                if changed.contains(name) =>
            {
                edits.push(template.after(index + 3, "("));
                is_open = true;
            }
            [_, Token::BlockEnd, ..] if std::mem::take(&mut is_open) => {
                edits.push(template.after(index, &format!(")|{}", growing::FILTER)));
            }
            _ => {}
        }
    }
    edits
}

fn plain_backslashes(template: &Template) -> Vec<Edit> {
    let (mut edits, mut prints) = (Vec::new(), false);
    for (token, range) in template.tokens.iter().zip(template.ranges.iter().cloned()) {
        match token {
            Token::VariableStart | Token::BlockStart => prints = matches!(token, Token::VariableStart),
            Token::String(_) if prints => edits.push((range.clone(), template.source[range].replace('\\', r"\\"))),
            _ => {}
        }
    }
    edits
}

/// Drops words that the engine does without: `ansible.builtin.`, and `boolean=` in `default`.
fn spellings(template: &Template) -> Vec<Edit> {
    let needless = |index| match template.from(index) {
        [Token::Ident("ansible"), Token::Dot, Token::Ident("builtin"), Token::Dot, ..] => Some((index, index + 3)),
        [Token::Comma, Token::Ident("boolean"), Token::Assign, ..] => Some((index + 1, index + 2)),
        _ => None,
    };
    let dropped =
        |(first, last): (usize, usize)| (template.ranges[first].start..template.ranges[last].end, String::new());
    (0..template.tokens.len()).filter_map(needless).map(dropped).collect()
}
