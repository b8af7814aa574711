//! Reads an expression.

use super::cursor::Cursor;
use super::functions::function;
use super::typing::{Typed, call, expect, odd_name, operate, unknown_function};
use super::{Declared, Expression, Kind, Node, Value, facts};
use crate::common::flaw::Flaw;

/// Operators by how tightly they bind, as in expr. Each stands before those that it begins with.
#[rustfmt::skip]
const BINARY: [(&str, u16); 22] = [
    ("||", 10), ("or", 10), ("&&", 15), ("and", 15),
    ("==", 20), ("!=", 20), ("<=", 20), (">=", 20), ("<", 20), (">", 20),
    ("not", 20), ("in", 20), ("matches", 20), ("contains", 20), ("startsWith", 20), ("endsWith", 20),
    ("+", 30), ("-", 30), ("*", 60), ("%", 60), ("??", 500), ("|", 0),
];
const NOT_BINDS: u16 = 50;
const MINUS_BINDS: u16 = 90;
const UNSUPPORTED: [&str; 6] = ["**", "?.", "?:", "/", "^", ";"];
const QUOTES: [char; 3] = ['\'', '"', '`'];
const OTHER_WORDS: [&str; 11] =
    ["true", "false", "nil", "let", "if", "else", "any", "all", "none", "group", "metadata"];

/// Whether a variable cannot have this name.
pub fn is_reserved(name: &str) -> bool {
    let is_word = OTHER_WORDS.contains(&name) || BINARY.iter().any(|(symbol, _)| *symbol == name);
    is_word || facts::find(name).is_some() || function(name).is_some()
}

/// Also gives each string that [`odd_name`] finds.
pub fn parse(text: &str, declared: Option<&Declared>) -> Result<(Expression, Vec<String>), Flaw> {
    let mut parser = Parser { cursor: Cursor::new(text), declared, in_predicate: false, odd_names: Vec::new() };
    let (root, kind) = parser.choice()?;
    match parser.cursor.peek() {
        "" => Ok((Expression { root, kind }, parser.odd_names)),
        _ => Err(parser.cursor.unexpected("an operator")),
    }
}

struct Parser<'a> {
    cursor: Cursor<'a>,
    declared: Option<&'a Declared>,
    in_predicate: bool,
    odd_names: Vec<String>,
}

fn integer(value: i64) -> Typed {
    (Node::Literal(Value::Int(value)), Kind::Int)
}

impl Parser<'_> {
    fn choice(&mut self) -> Result<Typed, Flaw> {
        self.cursor.descend()?;
        let mut typed = self.binary(0)?;
        if self.cursor.eat("?") {
            let yes = self.choice()?;
            self.cursor.expect(":")?;
            let no = self.choice()?;
            let kind = if yes.1 == no.1 { yes.1 } else { Kind::Unknown };
            typed = (Node::Choice(Box::new([expect("?", typed, Kind::Bool)?, yes.0, no.0])), kind);
        }
        self.cursor.depth -= 1;
        Ok(typed)
    }

    fn binary(&mut self, weakest: u16) -> Result<Typed, Flaw> {
        let depth = self.cursor.depth;
        let mut left = self.unary()?;
        loop {
            if let Some(symbol) = UNSUPPORTED.iter().find(|symbol| self.cursor.peek().starts_with(**symbol)) {
                return Err(Flaw::unsupported(&format!("the operator `{symbol}`")));
            }
            let mut candidates = BINARY.iter().filter(|(_, binds)| *binds >= weakest);
            let Some(&(symbol, binds)) = candidates.find(|(symbol, _)| self.cursor.eat(symbol)) else { break };
            left = match symbol {
                "||" | "or" | "&&" | "and" => {
                    let decides = matches!(symbol, "||" | "or");
                    let mut nodes = match expect(symbol, left, Kind::Bool)? {
                        Node::Decided(same, nodes) if same == decides => nodes,
                        other => vec![other],
                    };
                    nodes.push(expect(symbol, self.binary(binds + 1)?, Kind::Bool)?);
                    (Node::Decided(decides, nodes), Kind::Bool)
                }
                "not" => {
                    let mut negatable = ["in", "matches", "contains", "startsWith", "endsWith"].into_iter();
                    let symbol = negatable.find(|symbol| self.cursor.eat(symbol));
                    let symbol = symbol.ok_or_else(|| self.cursor.unexpected("`in` after `not`"))?;
                    (Node::Not(self.operation(symbol, left, binds)?.0.into()), Kind::Bool)
                }
                "|" => self.piped(left)?,
                _ => self.operation(symbol, left, binds)?,
            };
        }
        if weakest == 0 && self.cursor.peek().starts_with("..") {
            return Err(Flaw::unsupported("a range that does not follow `in`"));
        }
        self.cursor.depth = depth;
        Ok(left)
    }

    /// The call after `|`, whose first argument is `first`.
    fn piped(&mut self, first: Typed) -> Result<Typed, Flaw> {
        self.cursor.descend()?;
        self.cursor.peek();
        let name = self.cursor.word();
        self.cursor.expect("(")?;
        self.call(name, Some(first))
    }

    fn operation(&mut self, symbol: &str, left: Typed, binds: u16) -> Result<Typed, Flaw> {
        self.cursor.descend()?;
        let right = self.binary(binds + 1)?;
        if symbol == "in" && self.cursor.eat("..") {
            return operate("in ..", vec![left, right, self.binary(binds + 1)?]);
        }
        if left.1 == Kind::Bool && symbol.starts_with(['<', '>']) {
            return Err(Flaw::unsupported("a chain of comparisons"));
        }
        if symbol != "matches" {
            self.odd_names.extend(odd_name(symbol, &left.0, &right.0));
            return operate(symbol, vec![left, right]);
        }
        let Node::Literal(Value::Text(pattern)) = right.0 else {
            return Err(Flaw::unsupported("a computed pattern for `matches`"));
        };
        let regex = crate::common::pattern::build(&pattern)?;
        Ok((Node::Matches(expect(symbol, left, Kind::Text)?.into(), regex), Kind::Bool))
    }

    fn unary(&mut self) -> Result<Typed, Flaw> {
        if self.cursor.eat("!") || self.cursor.eat("not") {
            self.cursor.descend()?;
            return Ok((Node::Not(expect("not", self.binary(NOT_BINDS)?, Kind::Bool)?.into()), Kind::Bool));
        }
        if let Some(sign) = ["-", "+"].into_iter().find(|sign| self.cursor.eat(sign)) {
            return self.operation(sign, integer(0), MINUS_BINDS);
        }
        let mut typed = self.primary()?;
        while self.cursor.eat("[") {
            self.cursor.descend()?;
            typed = self.subscript(typed)?;
            self.cursor.expect("]")?;
        }
        if self.cursor.peek().starts_with('.') && !self.cursor.rest.starts_with("..") {
            return Err(Flaw::unsupported("the operator `.`"));
        }
        Ok(typed)
    }

    /// `KEY`, or `FROM:TO` with either left out.
    fn subscript(&mut self, of: Typed) -> Result<Typed, Flaw> {
        let from = if self.cursor.peek().starts_with(':') { integer(0) } else { self.choice()? };
        if !self.cursor.eat(":") {
            return operate("[]", vec![of, from]);
        }
        let to = if self.cursor.peek().starts_with(']') { integer(i64::MAX) } else { self.choice()? };
        operate("[:]", vec![of, from, to])
    }

    fn primary(&mut self) -> Result<Typed, Flaw> {
        if self.cursor.eat("(") {
            let typed = self.choice()?;
            self.cursor.expect(")")?;
            return Ok(typed);
        }
        if self.cursor.eat("[") {
            let nodes: Vec<_> = self.sequence("]", Parser::choice)?.into_iter().map(|(node, _)| node).collect();
            let constant = |node: &Node| if let Node::Literal(value) = node { Some(value.clone()) } else { None };
            let values = nodes.iter().map(constant).collect::<Option<_>>();
            return Ok((
                values.map_or(Node::List(nodes), |values| Node::Literal(Value::List(values))),
                Kind::Collection,
            ));
        }
        if self.cursor.eat("{") {
            return self.map();
        }
        if self.in_predicate && self.cursor.eat("#") {
            return Ok((Node::Item, Kind::Unknown));
        }
        if self.cursor.peek().starts_with(QUOTES) {
            return Ok((Node::Literal(Value::text(self.cursor.string()?)), Kind::Text));
        }
        match self.cursor.word() {
            "" => Err(self.cursor.unexpected("a value")),
            "nil" => Ok((Node::Literal(Value::Nil), Kind::Unknown)),
            truth @ ("true" | "false") => Ok((Node::Literal(Value::Bool(truth == "true")), Kind::Bool)),
            digits if digits.as_bytes()[0].is_ascii_digit() => self.cursor.integer(digits, 10).map(integer),
            keyword @ ("let" | "if") => Err(Flaw::unsupported(&format!("`{keyword}`"))),
            name if self.cursor.eat("(") => self.call(name, None),
            name if is_reserved(name) => Err(format!("`{name}` is no value; a function needs `()`").into()),
            name => {
                let declared = self.declared.unwrap_or_default();
                let index = declared.iter().rposition(|(known, _)| known == name);
                let index = index.ok_or_else(|| format!("`{name}` is unknown; a string needs single quotes"))?;
                Ok((Node::Variable(index), declared[index].1))
            }
        }
    }

    fn sequence<T>(&mut self, end: &str, item: fn(&mut Self) -> Result<T, Flaw>) -> Result<Vec<T>, Flaw> {
        let mut items = Vec::new();
        while !self.cursor.eat(end) {
            items.push(item(self)?);
            if !self.cursor.eat(",") {
                self.cursor.expect(end)?;
                break;
            }
        }
        Ok(items)
    }

    fn map(&mut self) -> Result<Typed, Flaw> {
        let entries = self.sequence("}", |parser| {
            let is_quoted = parser.cursor.peek().starts_with(QUOTES);
            let key = if is_quoted { parser.cursor.string()? } else { parser.cursor.word().to_owned() };
            parser.cursor.expect(":")?;
            let (Node::Literal(value), _) = parser.choice()? else {
                return Err(Flaw::unsupported("a computed value in a map"));
            };
            Ok((key, value))
        })?;
        Ok((Node::Literal(Value::map(entries)), Kind::Collection))
    }

    /// What follows `NAME(`. `first` is an argument that came through a pipe.
    fn call(&mut self, name: &str, first: Option<Typed>) -> Result<Typed, Flaw> {
        if matches!(name, "any" | "all" | "none") {
            return self.quantifier(name, first);
        }
        // Before the arguments, which may be a predicate.
        if !is_reserved(name) {
            return Err(unknown_function(name));
        }
        let arguments = first.into_iter().chain(self.sequence(")", Parser::choice)?).collect();
        call(name, arguments, self.declared.is_some())
    }

    fn quantifier(&mut self, name: &str, piped: Option<Typed>) -> Result<Typed, Flaw> {
        // Each level would multiply the work of a query.
        if self.in_predicate {
            return Err(Flaw::unsupported(&format!("`{name}` inside another predicate")));
        }
        let list = match piped {
            Some(list) => list,
            None => self.choice().and_then(|list| self.cursor.expect(",").map(|()| list))?,
        };
        let list = expect(name, list, Kind::Collection)?;
        let braced = self.cursor.eat("{");
        self.in_predicate = true;
        let predicate = expect(name, self.choice()?, Kind::Bool)?;
        self.in_predicate = false;
        if braced {
            self.cursor.expect("}")?;
        }
        self.cursor.expect(")")?;
        let finds = Node::Finds(name != "all", Box::new([list, predicate]));
        Ok((if name == "any" { finds } else { Node::Not(finds.into()) }, Kind::Bool))
    }
}
