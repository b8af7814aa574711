//! The part of the expr language (expr-lang.org) that `view` and `template` take.
//!
//! The `expr-lang` crate checks neither names nor types before it runs, so a slip would load and never match. Its
//! functions could not borrow the query either, and each value would be copied.

pub mod cursor;
mod facts;
mod functions;
mod parser;
#[cfg(test)]
mod tests;
mod typing;
mod value;

use std::net::IpAddr;

use doorstep_corefile::{Diagnostic, Span, Word};
use doorstep_server::{Link, Request, Setup};
use facts::Fact;
use functions::Function;
use ipnet::IpNet;
pub use parser::is_reserved;
use regex::Regex;
pub use value::{Computed, MAX_TEXT, Value};

use crate::common::network::unmapped;

/// What an expression gives, as far as that is known before it runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Bool,
    Int,
    Text,
    /// A list or a map.
    Collection,
    Unknown,
}

/// The names and kinds of a template's variables, in the order of [`Scope::variables`].
pub type Declared = [(String, Kind)];

/// What an expression can see.
#[derive(Clone, Copy)]
pub struct Scope<'a, 'v> {
    pub request: &'a Request,
    pub link: Link<'a>,
    pub variables: &'v [Value<'a>],
    /// Gives a capture group by its name or number.
    pub group: &'v dyn Fn(&Value<'_>) -> &'a str,
}

pub struct Expression {
    root: Node,
    pub kind: Kind,
}

enum Node {
    Literal(Value<'static>),
    List(Vec<Node>),
    Fact(&'static Fact),
    Variable(usize),
    /// `#`, inside a predicate.
    Item,
    Metadata(Box<Node>),
    Group(Box<Node>),
    Call(Function, Vec<Node>),
    /// `incidr(client_ip(), '...')`, which then needs no text.
    ClientIn(IpNet),
    Matches(Box<Node>, Regex),
    Not(Box<Node>),
    /// `||` if the value that decides is true, and `&&` if it is false.
    Decided(bool, Vec<Node>),
    /// Whether the predicate has this value for an item of the list.
    Finds(bool, Box<[Node; 2]>),
    Choice(Box<[Node; 3]>),
}

impl Expression {
    /// Reads one or more words as an expression. `declared` is `None` outside a template, where there are no groups.
    pub fn compile(words: &[Word], declared: Option<&Declared>, setup: &mut Setup<'_>) -> Result<Self, Diagnostic> {
        if words.iter().any(|word| setup.is_placeholder(word)) {
            return Ok(Expression { root: Node::Literal(Value::Nil), kind: Kind::Unknown });
        }
        let whole = joined(words);
        let (expression, odd_names) = parser::parse(&whole.text, declared).map_err(|flaw| {
            let flaw = flaw.within("expression");
            let is_string = |word: &&Word| word.span.text().starts_with('"') && !word.text.contains('(');
            match words[1..].iter().find(is_string) {
                Some(word) => {
                    word.error(flaw.why).help("a Corefile drops double quotes: put the string in single ones")
                }
                None => flaw
                    .at(&whole)
                    .help("write it like `type() in ['A', 'AAAA']`, and in double quotes if it holds a `#`"),
            }
        })?;
        for name in odd_names {
            let warning = whole.warning(format!("no name is or ends with `{name}`"));
            setup.report(warning.help("`name()` is in lower case, and ends with a dot"));
        }
        Ok(expression)
    }

    /// As [`Expression::compile`], with a warning if it can never be true.
    pub fn condition(words: &[Word], declared: Option<&Declared>, setup: &mut Setup<'_>) -> Result<Self, Diagnostic> {
        let condition = Expression::compile(words, declared, setup)?;
        if !matches!(condition.kind, Kind::Bool | Kind::Unknown) {
            let warning = joined(words).warning("this is never true, as it gives neither true nor false");
            setup.report(warning.help("compare it, as with `==`"));
        }
        Ok(condition)
    }

    pub fn value<'a>(&'a self, scope: Scope<'a, '_>) -> Computed<'a> {
        self.root.value(scope, &Value::Nil)
    }

    pub fn holds<'a>(&'a self, scope: Scope<'a, '_>) -> Result<bool, String> {
        Ok(matches!(self.value(scope)?, Value::Bool(true)))
    }
}

fn joined(words: &[Word]) -> Word {
    let (first, last) = (&words[0].span, &words[words.len() - 1].span);
    Word {
        text: words.iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join(" "),
        span: Span::new(first.source(), first.range().start..last.range().end),
    }
}

impl Node {
    fn value<'a>(&'a self, scope: Scope<'a, '_>, item: &Value<'a>) -> Computed<'a> {
        let of = |node: &'a Node| node.value(scope, item);
        Ok(match self {
            Node::Literal(value) => value.borrowed(),
            Node::List(nodes) => Value::list(nodes.iter().map(of).collect::<Result<Vec<_>, _>>()?),
            Node::Fact(fact) => (fact.of)(scope.request),
            Node::Variable(index) => scope.variables[*index].clone(),
            Node::Item => item.clone(),
            Node::Metadata(label) => {
                Value::text(scope.link.metadata(scope.request, of(label)?.as_text()?).unwrap_or_default())
            }
            Node::Group(key) => Value::text((scope.group)(&of(key)?)),
            Node::Call(function, nodes) => {
                let mut arguments = [Value::Nil, Value::Nil, Value::Nil];
                for (argument, node) in arguments.iter_mut().zip(nodes) {
                    *argument = of(node)?;
                }
                function(&arguments)?
            }
            Node::ClientIn(network) => Value::Bool(network.contains(&scope.request.client.ip())),
            Node::Matches(text, regex) => Value::Bool(regex.is_match(of(text)?.as_text()?)),
            Node::Not(node) => Value::Bool(!of(node)?.as_bool()?),
            Node::Decided(wanted, nodes) => Value::Bool(finds(*wanted, nodes.iter().map(of))? == *wanted),
            Node::Finds(wanted, nodes) => {
                let list = of(&nodes[0])?;
                Value::Bool(finds(*wanted, list.as_list()?.iter().map(|item| nodes[1].value(scope, item)))?)
            }
            Node::Choice(nodes) => of(&nodes[if of(&nodes[0])?.as_bool()? { 1 } else { 2 }])?,
        })
    }
}

fn finds<'a>(wanted: bool, values: impl Iterator<Item = Computed<'a>>) -> Result<bool, String> {
    for value in values {
        if value?.as_bool()? == wanted {
            return Ok(true);
        }
    }
    Ok(false)
}

fn parse_network(text: &str) -> Result<IpNet, String> {
    text.parse().map(unmapped).map_err(|_| format!("`{text}` is no network like `10.0.0.0/8`"))
}

fn parse_address(text: &str) -> Result<IpAddr, String> {
    text.parse().map(|address: IpAddr| address.to_canonical()).map_err(|_| format!("`{text}` is no IP address"))
}
