//! Go's `text/template`, without named templates. Fields are computed only when a template asks for them.
//!
//! The `gotmpl` and `gtmpl-ng` crates want all data copied into owned maps for each query. `gotmpl` also has no methods,
//! which `.Meta "label"` is, and loads a template whose `if` lacks its `end` or that calls an unknown function.

mod functions;
mod parser;
mod printf;

use std::fmt::Write;

use smallvec::SmallVec;

use crate::common::expression::{Computed, Value};
use crate::common::flaw::Flaw;

/// The turns that all loops of one record may take together.
const MAX_TURNS: usize = 10_000;

/// What `.` stands for at the top of a template.
pub trait Data<'a> {
    /// The value of `.NAME`, or of `.NAME ARGUMENT` for a method.
    fn field(&self, name: &str, argument: Option<&Value<'_>>) -> Computed<'a>;

    /// One member of a field, if there is a quicker way to it than through the whole field.
    fn member(&self, field: &str, key: &Value<'_>) -> Option<Value<'a>>;
}

pub struct Program {
    nodes: Vec<Node>,
    variables: usize,
    /// The fields of the data that it names, each with the member that follows it, if any.
    pub fields: Vec<(String, Option<String>)>,
}

enum Node {
    Text(String),
    Print(Term),
    Assign(usize, Term),
    /// `if` and `with`, which puts the value into the variable that stands for `.` inside it.
    Branch {
        test: Term,
        binds: Vec<usize>,
        then: Vec<Node>,
        otherwise: Vec<Node>,
    },
    Range {
        over: Term,
        key: Option<usize>,
        binds: Vec<usize>,
        body: Vec<Node>,
        otherwise: Vec<Node>,
    },
}

enum Term {
    Literal(Value<'static>),
    Variable(usize),
    Field(String, Option<Box<Term>>),
    /// `.KEY` after a term.
    Member(Box<Term>, Value<'static>),
    Index(Box<[Term; 2]>),
    /// `or` if the truth that decides is true, and `and` if it is false.
    Decided(bool, Vec<Term>),
    Call(functions::Function, Vec<Term>),
}

impl Program {
    pub fn parse(text: &str) -> Result<Program, Flaw> {
        parser::parse(text)
    }

    /// Whether it opens by printing this field.
    pub fn opens_with(&self, field: &str) -> bool {
        matches!(self.nodes.first(), Some(Node::Print(Term::Field(name, None))) if name == field)
    }

    /// Appends the text of all but the first `skipped` pieces.
    pub fn render<'a>(&'a self, skipped: usize, data: &dyn Data<'a>, out: &mut String) -> Result<(), String> {
        Run { data, variables: vec![Value::Nil; self.variables], turns: 0 }.nodes(&self.nodes[skipped..], out)
    }
}

struct Run<'a, 'd> {
    data: &'d dyn Data<'a>,
    variables: Vec<Value<'a>>,
    turns: usize,
}

impl<'a> Run<'a, '_> {
    fn nodes(&mut self, nodes: &'a [Node], out: &mut String) -> Result<(), String> {
        for node in nodes {
            match node {
                Node::Text(text) => out.push_str(text),
                Node::Print(term) => match self.value(term)? {
                    Value::Text(text) => out.push_str(&text),
                    other => write!(out, "{other}").map_err(|error| error.to_string())?,
                },
                Node::Assign(variable, term) => self.variables[*variable] = self.value(term)?,
                Node::Branch { test, binds, then, otherwise } => {
                    let value = self.value(test)?;
                    self.bind(binds, &value);
                    self.nodes(if functions::is_true(&value) { then } else { otherwise }, out)?;
                }
                Node::Range { over, key, binds, body, otherwise } => {
                    let entries = self.entries(over)?;
                    if entries.is_empty() {
                        self.nodes(otherwise, out)?;
                    }
                    for (index, item) in entries {
                        self.bind(key.as_slice(), &index);
                        self.bind(binds, &item);
                        self.nodes(body, out)?;
                    }
                }
            }
            Value::room_for(out.len())?;
        }
        Ok(())
    }

    fn bind(&mut self, variables: &[usize], value: &Value<'a>) {
        variables.iter().for_each(|&variable| self.variables[variable] = value.clone());
    }

    fn entries(&mut self, over: &'a Term) -> Result<Vec<(Value<'a>, Value<'a>)>, String> {
        let entries: Vec<_> = match self.value(over)? {
            Value::Nil => Vec::new(),
            Value::Int(count) => (0..count).take(MAX_TURNS + 1).map(|n| (Value::Int(n), Value::Int(n))).collect(),
            Value::Map(map) => map.iter().map(|(key, item)| (Value::text(key.clone()), item.clone())).collect(),
            other => (0..).map(Value::Int).zip(other.as_list()?.iter().cloned()).collect(),
        };
        self.turns += entries.len();
        if self.turns > MAX_TURNS { Err(format!("it loops more than {MAX_TURNS} times")) } else { Ok(entries) }
    }

    fn value(&self, term: &'a Term) -> Computed<'a> {
        match term {
            Term::Literal(value) => Ok(value.borrowed()),
            Term::Variable(variable) => Ok(self.variables[*variable].clone()),
            Term::Field(name, None) => self.data.field(name, None),
            Term::Field(name, Some(argument)) => self.data.field(name, Some(&self.value(argument)?)),
            Term::Member(of, key) => Ok(self.member(of, key)?.unwrap_or(Value::Nil)),
            Term::Index(terms) => Ok(self.member(&terms[0], &self.value(&terms[1])?)?.unwrap_or(Value::text(""))),
            Term::Decided(decides, terms) => {
                let mut value = Value::Nil;
                for term in terms {
                    value = self.value(term)?;
                    if functions::is_true(&value) == *decides {
                        break;
                    }
                }
                Ok(value)
            }
            Term::Call(function, terms) => {
                function(&terms.iter().map(|term| self.value(term)).collect::<Result<SmallVec<[_; 4]>, _>>()?)
            }
        }
    }

    /// `None` if a map lacks the key.
    fn member(&self, of: &'a Term, key: &Value<'_>) -> Result<Option<Value<'a>>, String> {
        if let Term::Field(field, None) = of
            && let Some(member) = self.data.member(field, key)
        {
            return Ok(Some(member));
        }
        match (self.value(of)?, key) {
            (map @ Value::Map(_), Value::Text(key)) => Ok(map.entry(key)),
            (Value::Text(text), Value::Int(at)) => {
                Value::list(text.bytes().map(|byte| Value::Int(byte.into()))).item(*at).map(Some)
            }
            (list, Value::Int(at)) => list.item(*at).map(Some),
            (other, _) => Err(format!("`{other}` has no field `{key}`")),
        }
    }
}
