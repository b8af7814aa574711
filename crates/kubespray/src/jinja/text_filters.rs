//! Ansible's filters and tests for text.

use std::cell::RefCell;
use std::cmp::Ordering;
use std::collections::hash_map::{Entry, HashMap};
use std::rc::Rc;

use doorstep_corefile::Source;
use minijinja::value::Kwargs;
use minijinja::{Environment, Error, State, Value};
use regex::{Captures, Regex, RegexBuilder};

use super::convert::{to_node, to_value};
use super::filters::defined;
use super::invalid;
use crate::data::{NODE_SIZE, yaml};

/// What compiling a pattern costs, in Jinja steps.
const PATTERN_FUEL: u64 = 10_000;

/// A regular expression, and whether it ignores case and is multi-line.
type Pattern = (String, [bool; 2]);

thread_local! {
    /// A loop over all hosts uses the same pattern thousands of times.
    static COMPILED: RefCell<HashMap<Pattern, Rc<Regex>>> = RefCell::default();
}

pub fn add(environment: &mut Environment<'static>) {
    environment.add_filter("basename", |path: &str| path.rsplit('/').next().map(String::from));
    environment.add_filter("b64decode", |text: &str| {
        let bytes = data_encoding::BASE64_MIME.decode(text.as_bytes()).map_err(|error| invalid(error.to_string()));
        bytes.map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
    });
    environment.add_filter("to_json", |value: Value| to_node(&value).map(|node| node.to_json().to_string()));
    environment.add_filter("from_json", from_yaml);
    environment.add_filter("from_yaml", from_yaml);
    environment.add_filter("regex_replace", regex_replace);
    environment.add_filter("regex_search", |state: &State, text: Value, pattern: &str, options: Kwargs| {
        let text = string(text)?;
        Ok::<_, Error>(compile(state, pattern, &options)?.find(&text).map(|found| found.as_str().to_owned()))
    });
    environment.add_filter("regex_findall", |state: &State, text: Value, pattern: &str, options: Kwargs| {
        Ok::<Value, Error>(compile(state, pattern, &options)?.captures_iter(&string(text)?).map(groups).collect())
    });
    for (name, anchor) in [("match", r"\A"), ("search", "")] {
        environment.add_test(name, move |state: &State, text: Value, pattern: &str, options: Kwargs| {
            Ok::<_, Error>(compile(state, &format!("{anchor}(?:{pattern})"), &options)?.is_match(&string(text)?))
        });
    }
    environment.add_test("version", version);
    environment.add_test("version_compare", version);
}

pub fn string(value: Value) -> Result<String, Error> {
    let node = to_node(&defined(value)?)?;
    node.as_scalar().ok_or_else(|| invalid(node.mismatch("text").message))
}

fn from_yaml(state: &State, value: Value) -> Result<Value, Error> {
    let Some(text) = value.as_str() else { return defined(value) };
    let node = yaml::parse(&Source::new("", text), None).map_err(|fault| invalid(fault.message))?;
    state.consume_fuel((node.size / NODE_SIZE) as u64)?;
    Ok(to_value(&node))
}

fn compile(state: &State, pattern: &str, options: &Kwargs) -> Result<Rc<Regex>, Error> {
    let option = |name| options.get::<Option<bool>>(name).map(Option::unwrap_or_default);
    let [any_case, multi_line] = [option("ignorecase")?, option("multiline")?];
    options.assert_all_used()?;
    COMPILED.with_borrow_mut(|compiled| match compiled.entry((pattern.into(), [any_case, multi_line])) {
        Entry::Occupied(known) => Ok(known.get().clone()),
        Entry::Vacant(new) => {
            state.consume_fuel(PATTERN_FUEL)?;
            let regex = RegexBuilder::new(pattern)
                .case_insensitive(any_case)
                .multi_line(multi_line)
                .size_limit(1 << 20)
                .build();
            let regex = regex.map_err(|error| invalid(format!("bad or unsupported regular expression: {error}")))?;
            Ok(new.insert(Rc::new(regex)).clone())
        }
    })
}

/// What Python's `findall` gives for one match.
fn groups(found: Captures) -> Value {
    let group = |index| Value::from(found.get(index).map_or("", |group| group.as_str()));
    if found.len() <= 2 { group(found.len() - 1) } else { (1..found.len()).map(group).collect() }
}

fn regex_replace(
    state: &State,
    text: Value,
    pattern: &str,
    with: Option<&str>,
    options: Kwargs,
) -> Result<String, Error> {
    let (text, replacement) = (string(text)?, replacement(with.unwrap_or("")));
    let (mut replaced, mut copied) = (String::new(), 0);
    for found in compile(state, pattern, &options)?.captures_iter(&text) {
        let whole = found.get_match();
        // Paid in advance, as if each `$` brought the whole match.
        let most = replacement.len() + replacement.matches('$').count() * whole.len();
        state.consume_fuel(1 + (most / NODE_SIZE) as u64)?;
        replaced.push_str(&text[copied..whole.start()]);
        found.expand(&replacement, &mut replaced);
        copied = whole.end();
    }
    Ok(replaced + &text[copied..])
}

/// From Python's `\1` and `\g<name>` to `${1}` and `${name}`.
fn replacement(python: &str) -> String {
    let (mut translated, mut characters) = (String::new(), python.chars());
    while let Some(character) = characters.next() {
        match (character, if character == '\\' { characters.next() } else { None }) {
            ('$', _) => translated.push_str("$$"),
            (_, Some(digit @ '0'..='9')) => translated.extend(['$', '{', digit, '}']),
            (_, Some('g')) => {
                translated
                    .extend("${".chars().chain(characters.by_ref().skip(1).take_while(|c| *c != '>')).chain(['}']));
            }
            (_, Some('n')) => translated.push('\n'),
            (_, Some('t')) => translated.push('\t'),
            (_, None | Some('\\')) => translated.push(character),
            (_, Some(other)) => translated.extend([character, other]),
        }
    }
    translated
}

/// Compares runs of digits as numbers and the rest as text, like Python's `LooseVersion`.
fn version(first: Value, second: Value, operator: Option<&str>, options: Kwargs) -> Result<bool, Error> {
    let operator = operator.or(options.get("operator")?).unwrap_or("==");
    options.assert_all_used()?;
    let (first, second) = (string(first)?, string(second)?);
    let parts = |text: &str| -> Vec<Result<u64, String>> {
        let runs =
            text.as_bytes().chunk_by(|a, b| (a.is_ascii_digit(), *a == b'.') == (b.is_ascii_digit(), *b == b'.'));
        let runs = runs.filter(|run| run[0] != b'.').map(String::from_utf8_lossy);
        runs.map(|run| run.parse().map_err(|_| run.into_owned())).collect()
    };
    let (left, right) = (parts(&first), parts(&second));
    if left.iter().zip(&right).find(|(a, b)| a != b).is_some_and(|(a, b)| a.is_ok() != b.is_ok()) {
        return Err(invalid(format!("the versions `{first}` and `{second}` cannot be compared")));
    }
    let holds = match operator {
        "<" | "lt" => Ordering::is_lt,
        "<=" | "le" => Ordering::is_le,
        ">" | "gt" => Ordering::is_gt,
        ">=" | "ge" => Ordering::is_ge,
        "==" | "=" | "eq" => Ordering::is_eq,
        "!=" | "<>" | "ne" => Ordering::is_ne,
        other => return Err(invalid(format!("`{other}` is no comparison"))),
    };
    Ok(holds(left.cmp(&right)))
}
