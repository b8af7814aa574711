//! Reads a Go template.

use super::{Node, Program, Term, functions, printf};
use crate::common::expression::Value;
use crate::common::expression::cursor::{Cursor, is_word_character};
use crate::common::flaw::Flaw;

pub fn parse(text: &str) -> Result<Program, Flaw> {
    let mut parser = Parser { cursor: Cursor::new(text), names: Vec::new(), variables: 0, fields: Vec::new() };
    match parser.list()? {
        (nodes, End::Text) => Ok(Program { nodes, variables: parser.variables, fields: parser.fields }),
        _ => Err("an `end` or `else` follows no `if`, `with` or `range`".into()),
    }
}

/// What ends a list of nodes.
enum End {
    Text,
    Else,
    Keyword,
}

struct Parser<'a> {
    cursor: Cursor<'a>,
    /// The variables in scope with their numbers. Inside `with` and `range`, `.` is one of them.
    names: Vec<(&'a str, usize)>,
    variables: usize,
    fields: Vec<(String, Option<String>)>,
}

impl<'a> Parser<'a> {
    fn list(&mut self) -> Result<(Vec<Node>, End), Flaw> {
        let mut nodes = Vec::new();
        loop {
            let (mut text, mut action) = (self.cursor.rest, None);
            if let Some((before, after)) = text.split_once("{{") {
                let trimmed = after.strip_prefix('-').and_then(|rest| rest.strip_prefix(char::is_whitespace));
                (text, action) = trimmed.map_or((before, Some(after)), |rest| (before.trim_end(), Some(rest)));
            }
            nodes.extend((!text.is_empty()).then(|| Node::Text(text.to_owned())));
            let Some(action) = action else { return Ok((nodes, End::Text)) };
            self.cursor.rest = action;
            if self.cursor.eat("/*") {
                let after = self.cursor.rest.split_once("*/").ok_or("a comment is never closed")?.1;
                let trims = after.strip_prefix(char::is_whitespace).is_some_and(|rest| rest.starts_with("-}}"));
                if !action.starts_with("/*") || !trims && !after.starts_with("}}") {
                    return Err("a comment has no spaces inside its braces, as in `{{/* why */}}`".into());
                }
                self.cursor.rest = after;
                self.close()?;
            } else if self.cursor.eat("end") {
                return self.close().map(|()| (nodes, End::Keyword));
            } else if self.cursor.eat("else") {
                return Ok((nodes, End::Else));
            } else if let Some(keyword) = ["if", "with", "range"].into_iter().find(|word| self.cursor.eat(word)) {
                nodes.push(self.control(keyword)?);
            } else {
                let (term, variables) = self.declaration(1)?;
                nodes.push(if let Some(&variable) = variables.first() {
                    Node::Assign(variable, term)
                } else {
                    Node::Print(term)
                });
            }
        }
    }

    fn close(&mut self) -> Result<(), Flaw> {
        if !self.cursor.eat("-}}") {
            return self.cursor.expect("}}");
        }
        self.cursor.peek();
        Ok(())
    }

    fn control(&mut self, keyword: &str) -> Result<Node, Flaw> {
        self.cursor.descend()?;
        let outer = self.names.len();
        let (term, mut binds) = self.declaration(if keyword == "range" { 2 } else { 1 })?;
        let (key, with_declared) = ((binds.len() == 2).then(|| binds.remove(0)), self.names.len());
        if keyword != "if" {
            binds.push(self.declare("."));
        }
        let (body, mut end) = self.list()?;
        self.names.truncate(with_declared);
        let mut otherwise = Vec::new();
        if matches!(end, End::Else) {
            (otherwise, end) = match keyword != "range" && self.cursor.eat(keyword) {
                true => (vec![self.control(keyword)?], End::Keyword),
                false => self.close().and_then(|()| self.list())?,
            };
        }
        self.names.truncate(outer);
        self.cursor.depth -= 1;
        match end {
            End::Keyword if keyword == "range" => Ok(Node::Range { over: term, key, binds, body, otherwise }),
            End::Keyword => Ok(Node::Branch { test: term, binds, then: body, otherwise }),
            _ => Err(format!("`{keyword}` lacks its `{{{{ end }}}}`").into()),
        }
    }

    /// The rest of an action: a pipeline, and up to `most` variables that take its value.
    fn declaration(&mut self, most: usize) -> Result<(Term, Vec<usize>), Flaw> {
        let (start, mut names) = (self.cursor.rest, Vec::new());
        while names.len() < most && (names.is_empty() || self.cursor.eat(",")) && self.cursor.eat("$") {
            names.push(self.cursor.word());
        }
        let is_new = !names.is_empty() && self.cursor.eat(":=");
        if !is_new && (names.is_empty() || !self.cursor.eat("=")) {
            (self.cursor.rest, names) = (start, Vec::new());
        }
        let term = self.pipeline()?;
        self.close()?;
        let variables = names.into_iter().map(|name| if is_new { Ok(self.declare(name)) } else { self.find(name) });
        Ok((term, variables.collect::<Result<_, _>>()?))
    }

    fn declare(&mut self, name: &'a str) -> usize {
        self.names.push((name, self.variables));
        self.variables += 1;
        self.variables - 1
    }

    fn find(&self, name: &str) -> Result<usize, Flaw> {
        let found = self.names.iter().rfind(|(known, _)| *known == name);
        found.map(|(_, variable)| *variable).ok_or_else(|| format!("`${name}` is not declared").into())
    }

    fn pipeline(&mut self) -> Result<Term, Flaw> {
        let depth = self.cursor.depth;
        let mut term = self.command(None)?;
        while self.cursor.eat("|") {
            term = self.command(Some(term))?;
        }
        self.cursor.depth = depth;
        Ok(term)
    }

    fn command(&mut self, piped: Option<Term>) -> Result<Term, Flaw> {
        self.cursor.descend()?;
        let is_call = self.cursor.peek().starts_with(|c: char| c.is_ascii_alphabetic())
            && !["true", "false"].contains(&Cursor::new(self.cursor.rest).word());
        let name = is_call.then(|| self.cursor.word());
        if is_call {
            self.expect_gap()?;
        }
        let mut terms = Vec::new();
        while !["}}", "-}}", "|", ")"].iter().any(|end| self.cursor.peek().starts_with(end)) {
            terms.push(self.operand()?);
            self.expect_gap()?;
        }
        terms.extend(piped);
        let Some(name) = name else {
            let mut terms = terms.into_iter();
            return match (terms.next(), terms.next(), terms.next()) {
                (Some(term), None, _) => Ok(term),
                (Some(Term::Field(method, None)), Some(argument), None) => {
                    Ok(Term::Field(method, Some(argument.into())))
                }
                (None, ..) => Err("a value is missing".into()),
                _ => Err("only a function takes arguments".into()),
            };
        };
        if let ("printf", Some(Term::Literal(Value::Text(format)))) = (name, terms.first()) {
            printf::check(format)?;
        }
        match name {
            "and" | "or" if !terms.is_empty() => Ok(Term::Decided(name == "or", terms)),
            "index" if (1..=4).contains(&terms.len()) => {
                let of = terms.remove(0);
                Ok(terms.into_iter().fold(of, |of, key| Term::Index(Box::new([of, key]))))
            }
            _ => Ok(Term::Call(functions::find(name, terms.len())?, terms)),
        }
    }

    /// Go lets nothing follow a word without a space, not even `(` or `-}}`.
    fn expect_gap(&mut self) -> Result<(), Flaw> {
        let is_glued = self.cursor.rest.starts_with(|c: char| !c.is_whitespace() && !"}|)".contains(c));
        if is_glued { Err(self.cursor.unexpected("a space")) } else { Ok(()) }
    }

    fn operand(&mut self) -> Result<Term, Flaw> {
        // `None` is the data itself.
        let mut term = if self.cursor.eat("(") {
            let term = self.pipeline()?;
            self.cursor.expect(")")?;
            Some(term)
        } else if self.cursor.eat("$") {
            let name = Some(self.cursor.word()).filter(|name| !name.is_empty());
            name.map(|name| self.find(name)).transpose()?.map(Term::Variable)
        } else if let Some(rest) = self.cursor.rest.strip_prefix('.') {
            if !rest.starts_with(|c| is_word_character(c) || c == '.') {
                self.cursor.rest = rest;
            }
            self.find(".").ok().map(Term::Variable)
        } else {
            return self.literal().map(Term::Literal);
        };
        let depth = self.cursor.depth;
        while let Some(rest) = self.cursor.rest.strip_prefix('.') {
            self.cursor.descend()?;
            self.cursor.rest = rest;
            if !rest.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') {
                return Err(self.cursor.unexpected("a field's name, or `index` for a number"));
            }
            let name = self.cursor.word().to_owned();
            match (&term, self.fields.last_mut()) {
                (None, _) => self.fields.push((name.clone(), None)),
                (Some(Term::Field(_, None)), Some((_, member))) => *member = Some(name.clone()),
                _ => {}
            }
            term = Some(match term {
                Some(of) => Term::Member(of.into(), Value::text(name)),
                None => Term::Field(name, None),
            });
        }
        self.cursor.depth = depth;
        term.ok_or_else(|| Flaw::unsupported("the data as a whole, without a field such as `.Name`,"))
    }

    fn literal(&mut self) -> Result<Value<'static>, Flaw> {
        if self.cursor.rest.starts_with(['"', '`']) {
            return Ok(Value::text(self.cursor.string()?));
        }
        if let Some(quoted) = self.cursor.rest.strip_prefix('\'') {
            return Err(match quoted.starts_with('\\') || quoted.chars().nth(1) == Some('\'') {
                true => Flaw::unsupported("a character in single quotes"),
                false => "a string needs backquotes or double quotes".into(),
            });
        }
        let sign = if self.cursor.eat("-") { -1 } else { 1 };
        match self.cursor.word() {
            "" => Err(self.cursor.unexpected("a value or `}}`")),
            truth @ ("true" | "false") => Ok(Value::Bool(truth == "true")),
            "nil" => Ok(Value::Nil),
            digits => Ok(Value::Int(sign * self.cursor.integer(digits, 8)?)),
        }
    }
}
