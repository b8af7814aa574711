//! Reads an expression, and checks the kinds of its values.

use doorstep_corefile::{Diagnostic, Word};

use super::cursor::{Cursor, parse_prefixed};
use super::functions::{Signature, fact, function, operator};
use super::{Declared, Kind, Node, Value, parse_network};
use crate::flaw::Flaw;

/// Operators by how tightly they bind, as in expr. Each stands before those that it begins with.
#[rustfmt::skip]
const BINARY: [(&str, u8); 20] = [
    ("||", 10), ("or", 10), ("&&", 15), ("and", 15),
    ("==", 20), ("!=", 20), ("<=", 20), (">=", 20), ("<", 20), (">", 20),
    ("not", 20), ("in", 20), ("matches", 20), ("contains", 20), ("startsWith", 20), ("endsWith", 20),
    ("+", 30), ("-", 30), ("*", 60), ("%", 60),
];
const NOT_BINDS: u8 = 50;
const MINUS_BINDS: u8 = 90;
const UNSUPPORTED: [&str; 8] = ["**", "??", "?.", "..", "/", "^", ".", ";"];
/// The language's built-in functions, to tell one that is missing here from a slip of the hand.
const OTHER_FUNCTIONS: &str = "abs all any bitand bitnand bitnot bitor bitshl bitshr bitushr bitxor ceil concat \
    count date duration filter find findIndex findLast findLastIndex first flatten float \
    floor fromBase64 fromJSON fromPairs get groupBy hasPrefix hasSuffix indexOf int join \
    keys last lastIndexOf len lower map max mean median min none now one reduce repeat \
    replace reverse round sort sortBy split splitAfter string sum take timezone toBase64 \
    toJSON toPairs trim trimPrefix trimSuffix type uniq upper values";
const OTHER_WORDS: [&str; 11] =
    ["true", "false", "nil", "let", "if", "else", "any", "all", "none", "group", "metadata"];

/// Whether a variable cannot have this name.
pub fn is_reserved(name: &str) -> bool {
    let is_word = OTHER_WORDS.contains(&name) || BINARY.iter().any(|(symbol, _)| *symbol == name);
    is_word || fact(name).is_some() || function(name).is_some()
}

type Typed = (Node, Kind);

pub fn parse(word: &Word, declared: Option<&Declared>) -> Result<Typed, Diagnostic> {
    let mut parser = Parser { cursor: Cursor::new(&word.text), declared, in_predicate: false };
    let parsed = parser.choice().and_then(|typed| match parser.cursor.peek() {
        "" => Ok(typed),
        _ => Err(parser.cursor.unexpected("an operator").into()),
    });
    parsed.map_err(|flaw| {
        let help = "write it like `type() in ['A', 'AAAA']`, and in double quotes if it holds a `#`";
        flaw.within("expression").at(word).help(help)
    })
}

struct Parser<'a> {
    cursor: Cursor<'a>,
    declared: Option<&'a Declared>,
    in_predicate: bool,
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

    fn binary(&mut self, weakest: u8) -> Result<Typed, Flaw> {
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
                _ => self.operation(symbol, left, binds)?,
            };
        }
        self.cursor.depth = depth;
        Ok(left)
    }

    fn operation(&mut self, symbol: &str, left: Typed, binds: u8) -> Result<Typed, Flaw> {
        self.cursor.descend()?;
        let right = self.binary(binds + 1)?;
        if symbol != "matches" {
            return operate(symbol, left, right);
        }
        let Node::Literal(Value::Text(pattern)) = right.0 else {
            return Err("`matches` takes a quoted pattern".into());
        };
        let regex = crate::pattern::build(&pattern)?;
        Ok((Node::Matches(expect(symbol, left, Kind::Text)?.into(), regex), Kind::Bool))
    }

    fn unary(&mut self) -> Result<Typed, Flaw> {
        if self.cursor.eat("!") || self.cursor.eat("not") {
            self.cursor.descend()?;
            return Ok((Node::Not(expect("not", self.binary(NOT_BINDS)?, Kind::Bool)?.into()), Kind::Bool));
        }
        if self.cursor.eat("-") {
            return self.operation("-", (Node::Literal(Value::Int(0)), Kind::Int), MINUS_BINDS);
        }
        let mut typed = self.primary()?;
        while self.cursor.eat("[") {
            self.cursor.descend()?;
            typed = operate("[]", typed, self.choice()?)?;
            self.cursor.expect("]")?;
        }
        Ok(typed)
    }

    fn primary(&mut self) -> Result<Typed, Flaw> {
        if self.cursor.eat("(") {
            let typed = self.choice()?;
            self.cursor.expect(")")?;
            return Ok(typed);
        }
        if self.cursor.eat("[") {
            let nodes: Vec<_> = self.sequence("]")?.into_iter().map(|(node, _)| node).collect();
            let constant = |node: &Node| if let Node::Literal(value) = node { Some(value.clone()) } else { None };
            let values = nodes.iter().map(constant).collect::<Option<_>>();
            return Ok((values.map_or(Node::List(nodes), |values| Node::Literal(Value::List(values))), Kind::List));
        }
        if self.in_predicate && self.cursor.eat("#") {
            return Ok((Node::Item, Kind::Unknown));
        }
        if self.cursor.peek().starts_with(['\'', '"', '`']) {
            return Ok((Node::Literal(Value::text(self.cursor.string()?)), Kind::Text));
        }
        match self.cursor.word() {
            "" => Err(self.cursor.unexpected("a value").into()),
            "nil" => Ok((Node::Literal(Value::Nil), Kind::Unknown)),
            truth @ ("true" | "false") => Ok((Node::Literal(Value::Bool(truth == "true")), Kind::Bool)),
            digits if digits.as_bytes()[0].is_ascii_digit() => {
                Ok((Node::Literal(Value::Int(parse_prefixed(digits, 10)?)), Kind::Int))
            }
            name @ ("any" | "all" | "none") => self.quantifier(name),
            keyword @ ("let" | "if") => Err(Flaw::unsupported(&format!("`{keyword}`"))),
            name if self.cursor.eat("(") => self.call(name),
            name if is_reserved(name) => Err(format!("`{name}` is no value; a function needs `()`").into()),
            name => {
                let declared = self.declared.unwrap_or_default();
                let index = declared.iter().rposition(|(known, _)| known == name);
                let index = index.ok_or_else(|| format!("`{name}` is unknown; a string needs single quotes"))?;
                Ok((Node::Variable(index), declared[index].1))
            }
        }
    }

    fn sequence(&mut self, end: &str) -> Result<Vec<Typed>, Flaw> {
        let mut items = Vec::new();
        while !self.cursor.eat(end) {
            items.push(self.choice()?);
            if !self.cursor.eat(",") {
                self.cursor.expect(end)?;
                break;
            }
        }
        Ok(items)
    }

    fn quantifier(&mut self, name: &str) -> Result<Typed, Flaw> {
        // Each level would multiply the work of a query.
        if self.in_predicate {
            return Err(Flaw::unsupported(&format!("`{name}` inside another predicate")));
        }
        self.cursor.expect("(")?;
        let list = expect(name, self.choice()?, Kind::List)?;
        self.cursor.expect(",")?;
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

    fn call(&mut self, name: &str) -> Result<Typed, Flaw> {
        let after_client = self.cursor.peek().strip_prefix("client_ip()");
        let of_client = after_client.is_some_and(|rest| rest.trim_start().starts_with(','));
        let arguments = self.sequence(")")?;
        if let ("incidr", [_, (Node::Literal(Value::Text(network)), _)]) = (name, arguments.as_slice()) {
            let network = parse_network(network)?;
            if of_client {
                return Ok((Node::ClientIn(network), Kind::Bool));
            }
        }
        let only = |arguments, kind| expect_all(name, arguments, &[kind]).map(|mut nodes| Box::new(nodes.remove(0)));
        match (name, fact(name), function(name)) {
            ("metadata", ..) => Ok((Node::Metadata(only(arguments, Kind::Text)?), Kind::Text)),
            ("group", ..) if self.declared.is_some() => Ok((Node::Group(only(arguments, Kind::Unknown)?), Kind::Text)),
            (_, Some((kind, fact)), _) => expect_all(name, arguments, &[]).map(|_| (Node::Fact(fact), kind)),
            (_, _, Some(signature)) => apply(name, signature, arguments),
            _ if OTHER_FUNCTIONS.split(' ').any(|other| other == name) => {
                Err(Flaw::unsupported(&format!("the function `{name}`")))
            }
            _ => Err(format!("there is no function `{name}`").into()),
        }
    }
}

fn operate(symbol: &str, left: Typed, right: Typed) -> Result<Typed, Flaw> {
    let (takes, gives, function) = operator(symbol).ok_or_else(|| format!("`{symbol}` is no operator"))?;
    let (kind, is_alike) = (left.1, takes == [Kind::Unknown; 2]);
    let right = if is_alike { (expect(symbol, right, kind)?, kind) } else { right };
    apply(symbol, (takes, if symbol == "+" { kind } else { gives }, function), vec![left, right])
}

fn apply(name: &str, (takes, gives, function): Signature, arguments: Vec<Typed>) -> Result<Typed, Flaw> {
    Ok((Node::Call(function, expect_all(name, arguments, takes)?), gives))
}

fn expect_all(name: &str, arguments: Vec<Typed>, kinds: &[Kind]) -> Result<Vec<Node>, Flaw> {
    if arguments.len() != kinds.len() {
        return Err(format!("`{name}` takes {} argument(s), but has {}", kinds.len(), arguments.len()).into());
    }
    arguments.into_iter().zip(kinds).map(|(argument, kind)| expect(name, argument, *kind)).collect()
}

fn expect(name: &str, (node, found): Typed, wanted: Kind) -> Result<Node, Flaw> {
    if found == wanted || found == Kind::Unknown || wanted == Kind::Unknown {
        return Ok(node);
    }
    let describe = |kind| match kind {
        Kind::Bool => "true or false",
        Kind::Int => "an integer",
        Kind::Text => "a string",
        Kind::List | Kind::Unknown => "a list",
    };
    Err(format!("`{name}` needs {} here, but has {}", describe(wanted), describe(found)).into())
}
