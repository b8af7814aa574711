//! Ansible's filters and tests for regular expressions, which are Python's.

use std::cell::RefCell;
use std::collections::hash_map::{Entry, HashMap};
use std::rc::Rc;

use minijinja::value::{Kwargs, Rest, ValueOrKwargs, from_args};
use minijinja::{Environment, Error, State, Value};
use regex::{Captures, Regex, RegexBuilder};

use super::invalid;
use super::text_filters::string;
use crate::data::NODE_SIZE;

/// What compiling a pattern costs, in Jinja steps.
const PATTERN_FUEL: u64 = 10_000;

/// A regular expression, and whether it ignores case and is multi-line.
type Pattern = (String, [bool; 2]);

thread_local! {
    /// A loop over all hosts uses the same pattern thousands of times.
    static COMPILED: RefCell<HashMap<Pattern, Rc<Regex>>> = RefCell::default();
}

pub fn add(environment: &mut Environment<'static>) {
    environment.add_filter("regex_escape", |text: Value| string(text).map(|text| escape(&text)));
    environment.add_filter("regex_replace", replace);
    environment.add_filter("regex_search", search);
    environment.add_filter("regex_findall", |state: &State, text: Value, pattern: &str, options: Kwargs| {
        Ok::<Value, Error>(matches(&*compile(state, pattern, &options)?, &string(text)?).map(groups).collect())
    });
    for (name, anchored) in [("match", true), ("search", false), ("regex", false)] {
        environment.add_test(name, move |state: &State, text: Value, pattern: &str, options: Kwargs| {
            let (regex, text) = (compile(state, pattern, &options)?, string(text)?);
            let first = matches(&regex, &text).next();
            Ok::<_, Error>(first.is_some_and(|found| !anchored || found.get_match().start() == 0))
        });
    }
}

fn escape(text: &str) -> String {
    let is_special = |c: char| "()[]{}?*+-|^$\\.&~# \t\n\r".contains(c);
    text.chars().flat_map(|c| is_special(c).then_some('\\').into_iter().chain([c])).collect()
}

fn compile(state: &State, pattern: &str, options: &Kwargs) -> Result<Rc<Regex>, Error> {
    let option = |name| options.get::<Option<bool>>(name).map(Option::unwrap_or_default);
    let [any_case, multi_line] = [option("ignorecase")?, option("multiline")?];
    options.assert_all_used()?;
    COMPILED.with_borrow_mut(|compiled| match compiled.entry((pattern.into(), [any_case, multi_line])) {
        Entry::Occupied(known) => Ok(known.get().clone()),
        Entry::Vacant(new) => {
            state.consume_fuel(PATTERN_FUEL)?;
            // The escapes that mean something else to the library.
            let own = |part: &str| part.replace(r"\<", "<").replace(r"\>", ">").replace(r"\Z", r"\z");
            let pattern = pattern.split(r"\\").map(own).collect::<Vec<_>>().join(r"\\");
            let regex = RegexBuilder::new(&pattern)
                .case_insensitive(any_case)
                .multi_line(multi_line)
                .size_limit(1 << 20)
                .build();
            let regex = regex.map_err(|error| invalid(format!("bad or unsupported regular expression: {error}")))?;
            Ok(new.insert(Rc::new(regex)).clone())
        }
    })
}

/// As in Python, an empty match may follow another at once, and a last `$` also matches before a final line break.
fn matches<'t>(regex: &Regex, text: &'t str) -> impl Iterator<Item = Captures<'t>> {
    let shortened = text.strip_suffix('\n').filter(|_| regex.as_str().ends_with('$'));
    let mut at = 0;
    std::iter::from_fn(move || {
        let texts = [text].into_iter().chain(shortened).filter(|text| at <= text.len());
        let found =
            texts.filter_map(|text| regex.captures_at(text, at)).min_by_key(|found| found.get_match().start())?;
        let whole = found.get_match();
        let skipped = if whole.is_empty() { text[whole.end()..].chars().next().map_or(1, char::len_utf8) } else { 0 };
        at = whole.end() + skipped;
        Some(found)
    })
}

/// The first match, or a list of the groups of it that are named like `\1` or `\g<name>`.
fn search(state: &State, arguments: Rest<ValueOrKwargs>) -> Result<Value, Error> {
    let arguments = arguments.into_values();
    let (text, pattern, wanted, options): (Value, &str, &[Value], Kwargs) = from_args(&arguments)?;
    let (regex, text) = (compile(state, pattern, &options)?, string(text)?);
    let Some(found) = matches(&regex, &text).next() else { return Ok(().into()) };
    if wanted.is_empty() {
        return Ok(found.get_match().as_str().into());
    }
    let group = |name: &Value| {
        let mut group = String::new();
        found.expand(&replacement(&string(name.clone())?), &mut group);
        state.consume_fuel((group.len() / NODE_SIZE) as u64).map(|()| group)
    };
    wanted.iter().map(group).collect()
}

/// What Python's `findall` gives for one match.
fn groups(found: Captures) -> Value {
    let group = |index| Value::from(found.get(index).map_or("", |group| group.as_str()));
    if found.len() <= 2 { group(found.len() - 1) } else { (1..found.len()).map(group).collect() }
}

fn replace(state: &State, text: Value, pattern: &str, with: Option<&str>, options: Kwargs) -> Result<String, Error> {
    let (text, replacement) = (string(text)?, replacement(with.unwrap_or("")));
    let count = options.get::<Option<usize>>("count")?.filter(|count| *count > 0).unwrap_or(usize::MAX);
    let (mut replaced, mut copied) = (String::new(), 0);
    for found in matches(&*compile(state, pattern, &options)?, &text).take(count) {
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
