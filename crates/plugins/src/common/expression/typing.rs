//! Builds the calls of an expression, and checks the kinds of their arguments.

use super::facts::{self, Fact};
use super::functions::{ALIKE, Signature, function, operator};
use super::{Kind, Node, Value, parse_network};
use crate::common::flaw::Flaw;

/// The language's built-in functions, to tell one that is missing here from a slip of the hand.
const OTHER_FUNCTIONS: &str = "abs all any bitand bitnand bitnot bitor bitshl bitshr bitushr bitxor ceil concat \
    count date duration filter find findIndex findLast findLastIndex first flatten float \
    floor fromBase64 fromJSON fromPairs get groupBy hasPrefix hasSuffix indexOf int join \
    keys last lastIndexOf len lower map max mean median min none now one reduce repeat \
    replace reverse round sort sortBy split splitAfter string sum take timezone toBase64 \
    toJSON toPairs trim trimPrefix trimSuffix type uniq upper values";

/// Functions and operators that take several kinds, and the kinds that their first argument cannot have.
const MISFITS: [(&str, [Kind; 2]); 4] = [
    ("len", [Kind::Int, Kind::Bool]),
    ("[:]", [Kind::Int, Kind::Bool]),
    ("int", [Kind::Bool, Kind::Collection]),
    ("+", [Kind::Bool, Kind::Collection]),
];

pub type Typed = (Node, Kind);

/// `has_groups` holds inside a template.
pub fn call(name: &str, arguments: Vec<Typed>, has_groups: bool) -> Result<Typed, Flaw> {
    if let ("incidr", [(address, _), (Node::Literal(Value::Text(network)), _)]) = (name, arguments.as_slice()) {
        let network = parse_network(network)?;
        if let Node::Fact(Fact { name: "client_ip", .. }) = address {
            return Ok((Node::ClientIn(network), Kind::Bool));
        }
    }
    let only = |arguments, kind| expect_all(name, arguments, &[kind]).map(|mut nodes| Box::new(nodes.remove(0)));
    match (name, facts::find(name), function(name)) {
        ("metadata", ..) => Ok((Node::Metadata(only(arguments, Kind::Text)?), Kind::Text)),
        ("group", ..) if has_groups => Ok((Node::Group(only(arguments, Kind::Unknown)?), Kind::Text)),
        (_, Some(fact), _) => expect_all(name, arguments, &[]).map(|_| (Node::Fact(fact), fact.kind)),
        ("join" | "trimPrefix" | "trimSuffix", ..) if arguments.len() == 1 => {
            Err(Flaw::unsupported(&format!("`{name}` with one argument")))
        }
        ("split", ..) if arguments.len() == 3 => Err(Flaw::unsupported("`split` with a count")),
        (_, _, Some(signature)) => apply(name, signature, arguments),
        _ => Err(unknown_function(name)),
    }
}

pub fn unknown_function(name: &str) -> Flaw {
    match OTHER_FUNCTIONS.split(' ').any(|other| other == name) {
        true => Flaw::unsupported(&format!("the function `{name}`")),
        false => format!("there is no function `{name}`").into(),
    }
}

pub fn operate(symbol: &str, operands: Vec<Typed>) -> Result<Typed, Flaw> {
    let (takes, gives, function) = operator(symbol).ok_or_else(|| format!("`{symbol}` is no operator"))?;
    let left = operands[0].1;
    let gives = if matches!(symbol, "+" | "[:]") { left } else { gives };
    if symbol == "in"
        && let Some(items) = kind_of_items(&operands[1].0)
    {
        expect(symbol, (Node::Item, left), items)?;
    }
    let alike = [left; 2];
    let nodes = expect_all(symbol, operands, if takes == ALIKE { &alike } else { takes })?;
    Ok((Node::Call(function, nodes), gives))
}

/// The kind that all items of a constant list have, if they have the same.
fn kind_of_items(list: &Node) -> Option<Kind> {
    let Node::Literal(list) = list else { return None };
    let mut kinds = list.as_list().ok()?.iter().map(|item| match item {
        Value::Bool(_) => Kind::Bool,
        Value::Int(_) => Kind::Int,
        Value::Text(_) => Kind::Text,
        _ => Kind::Unknown,
    });
    kinds.next().filter(|first| kinds.all(|kind| kind == *first))
}

/// A string that `name()` is compared with, but that no name can be or end with.
pub fn odd_name(symbol: &str, left: &Node, right: &Node) -> Option<String> {
    let ("==" | "!=" | "endsWith" | "in", Node::Fact(Fact { name: "name", .. }), Node::Literal(value)) =
        (symbol, left, right)
    else {
        return None;
    };
    let mut texts =
        value.as_list().unwrap_or(std::slice::from_ref(value)).iter().filter_map(|item| item.as_text().ok());
    texts.find(|text| !text.ends_with('.') || text.contains(char::is_uppercase)).map(str::to_owned)
}

fn apply(name: &str, (takes, gives, function): Signature, arguments: Vec<Typed>) -> Result<Typed, Flaw> {
    Ok((Node::Call(function, expect_all(name, arguments, takes)?), gives))
}

fn expect_all(name: &str, arguments: Vec<Typed>, kinds: &[Kind]) -> Result<Vec<Node>, Flaw> {
    if arguments.len() != kinds.len() {
        return Err(format!("`{name}` takes {} argument(s), but has {}", kinds.len(), arguments.len()).into());
    }
    if MISFITS.iter().any(|(of, misfits)| *of == name && misfits.contains(&arguments[0].1)) {
        return Err(format!("`{name}` cannot take {}", describe(arguments[0].1)).into());
    }
    arguments.into_iter().zip(kinds).map(|(argument, kind)| expect(name, argument, *kind)).collect()
}

pub fn expect(name: &str, (node, found): Typed, wanted: Kind) -> Result<Node, Flaw> {
    if found == wanted || found == Kind::Unknown || wanted == Kind::Unknown {
        return Ok(node);
    }
    Err(format!("`{name}` needs {} here, but has {}", describe(wanted), describe(found)).into())
}

fn describe(kind: Kind) -> &'static str {
    match kind {
        Kind::Bool => "true or false",
        Kind::Int => "an integer",
        Kind::Text => "a string",
        Kind::Collection | Kind::Unknown => "a list or a map",
    }
}
