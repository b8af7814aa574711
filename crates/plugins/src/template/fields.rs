//! What a template can print: of a query that matched, and before any query has come.

use std::collections::BTreeMap;
use std::iter::zip;

use doorstep_server::{Link, Request};
use doorstep_wire::{Class, Flag, Name, Rtype};
use regex::{Captures, Regex};

use super::Rule;
use super::gotemplate::Data;
use crate::common::expression::{Computed, Value};
use crate::common::records::class_name;

pub const FIELDS: [&str; 12] =
    ["Zone", "Name", "Class", "Type", "Regex", "Match", "Group", "Message", "Question", "Remote", "Var", "Meta"];

const QUESTION_MEMBERS: [&str; 3] = ["Name", "Qtype", "Qclass"];
const MESSAGE_NUMBERS: [&str; 3] = ["Id", "Opcode", "Rcode"];
const MESSAGE_PARTS: [&str; 2] = ["MsgHdr", "Question"];
const MESSAGE_FLAGS: [(&str, Flag); 7] = [
    ("Response", Flag::Response),
    ("Authoritative", Flag::Authoritative),
    ("Truncated", Flag::Truncated),
    ("RecursionDesired", Flag::RecursionDesired),
    ("RecursionAvailable", Flag::RecursionAvailable),
    ("AuthenticatedData", Flag::AuthenticData),
    ("CheckingDisabled", Flag::CheckingDisabled),
];

/// Whether `field` is one of CoreDNS's structures, and has no such `member` here.
pub fn lacks(field: &str, member: &str) -> bool {
    let mut of_message = MESSAGE_NUMBERS.into_iter().chain(MESSAGE_PARTS).chain(MESSAGE_FLAGS.map(|(name, _)| name));
    match field {
        "Question" => !QUESTION_MEMBERS.contains(&member),
        "Message" => !of_message.any(|name| name == member),
        _ => false,
    }
}

/// The query's name as text, and what a pattern captured of it.
pub struct Groups<'a> {
    pub name: &'a str,
    /// `None` if the rule has no `match`.
    pub found: Option<(&'a Regex, Captures<'a>)>,
}

impl<'a> Groups<'a> {
    /// By number or by name. A group that took no part in the match is empty.
    pub fn get(&self, key: &Value<'_>) -> Option<&'a str> {
        let index = match key {
            Value::Int(index) => usize::try_from(*index).ok()?,
            Value::Text(name) => self.names().position(|known| known == Some(name)).or_else(|| name.parse().ok())?,
            _ => return None,
        };
        let Some((_, captures)) = &self.found else { return (index == 0).then_some(self.name) };
        (index < captures.len()).then(|| captures.get(index).map_or("", |group| group.as_str()))
    }

    fn names(&self) -> impl Iterator<Item = Option<&'a str>> {
        self.found.as_ref().map(|(regex, _)| regex.capture_names()).into_iter().flatten()
    }

    fn all(&self) -> impl Iterator<Item = Value<'a>> {
        (0..).map_while(|index| self.get(&Value::Int(index))).map(Value::text)
    }

    fn by_key(&self) -> Value<'static> {
        let numbered = self.all().enumerate().map(|(index, group)| (index.to_string(), group));
        let named = self.names().zip(self.all()).filter_map(|(name, group)| Some((name?.to_owned(), group)));
        Value::map(numbered.chain(named).collect::<BTreeMap<_, _>>())
    }
}

/// A query that a rule takes.
pub struct Matched<'a> {
    pub rule: &'a Rule,
    pub zone: &'a Name,
    pub request: &'a Request,
    pub link: Link<'a>,
    pub groups: Groups<'a>,
    pub variables: Vec<Value<'a>>,
}

impl Matched<'_> {
    /// The query's class and type, or the rule's where the query has ANY. One without a name is empty.
    pub fn class_and_type(&self) -> (&'static str, &'static str) {
        let question = &self.request.query.question;
        let class = if question.class == Class::ANY { self.rule.class } else { question.class };
        let rtype = if question.rtype == Rtype::ANY { self.rule.rtype } else { question.rtype };
        (class_name(class).unwrap_or_default(), rtype.to_mnemonic_str().unwrap_or_default())
    }

    fn question(&self) -> Value<'static> {
        let (question, sent) = (&self.request.query.question, self.request.query.received_name());
        let mut name = self.groups.name.to_owned();
        // Without escapes, the text runs one byte behind the wire form, which has the client's capitals.
        if sent.eq_ignore_ascii_case(question.name.as_wire()) && sent.len() == name.len() + 1 {
            name = name.chars().zip(&sent[1..]).map(|(c, &byte)| if c == '.' { c } else { byte.into() }).collect();
        }
        let (rtype, class) = (Value::Int(question.rtype.to_int().into()), Value::Int(question.class.to_int().into()));
        Value::map(zip(QUESTION_MEMBERS, [Value::text(name), rtype, class]))
    }

    fn message(&self) -> Value<'static> {
        let query = &self.request.query;
        let numbers = zip(MESSAGE_NUMBERS, [query.id().into(), 0, 0].map(Value::Int));
        let header = numbers.chain(MESSAGE_FLAGS.map(|(name, flag)| (name, Value::Bool(query.flags.has(flag)))));
        let rest = zip(MESSAGE_PARTS, [Value::map(header.clone()), Value::list([self.question()])]);
        Value::map(header.chain(rest))
    }
}

impl<'a> Data<'a> for Matched<'a> {
    fn field(&self, name: &str, argument: Option<&Value<'_>>) -> Computed<'a> {
        Ok(match (name, argument) {
            ("Name", None) => Value::text(self.groups.name),
            ("Zone", None) => Value::text(self.zone.to_string()),
            ("Class", None) => Value::text(self.class_and_type().0),
            ("Type", None) => Value::text(self.class_and_type().1),
            ("Regex", None) => Value::text(self.rule.pattern_text(self.groups.found.as_ref().map(|found| found.0))),
            ("Match", None) => Value::list(self.groups.all()),
            ("Group", None) => self.groups.by_key(),
            ("Message", None) => self.message(),
            ("Question", None) => self.question(),
            ("Remote", None) => Value::text(self.request.client.ip().to_string()),
            ("Var", None) => {
                let names = self.rule.declared.iter().map(|(name, _)| name);
                Value::map(names.zip(self.variables.iter().cloned()).collect::<BTreeMap<_, _>>())
            }
            ("Meta", Some(label)) => {
                Value::text(self.link.metadata(self.request, label.as_text()?).unwrap_or_default())
            }
            _ => return Err(format!("there is no field `.{name}` of this form")),
        })
    }

    fn member(&self, field: &str, key: &Value<'_>) -> Option<Value<'a>> {
        match (field, key) {
            ("Match", Value::Int(_)) | ("Group", Value::Text(_)) => self.groups.get(key).map(Value::text),
            ("Var", Value::Text(name)) => {
                Some(self.variables[self.rule.declared.iter().rposition(|(known, _)| known == name)?].clone())
            }
            _ => None,
        }
    }
}

/// The fields that are the same for every query that a rule takes.
pub struct Constants<'a>(pub &'a Rule);

impl<'a> Data<'a> for Constants<'_> {
    fn field(&self, name: &str, argument: Option<&Value<'_>>) -> Computed<'a> {
        let Constants(rule) = self;
        let known = match (name, argument, rule.zones.as_slice()) {
            ("Zone", None, [only]) => Some(Value::text(only.to_string())),
            ("Class", None, _) if rule.class != Class::ANY => class_name(rule.class).map(Value::text),
            ("Type", None, _) if rule.rtype != Rtype::ANY => rule.rtype.to_mnemonic_str().map(Value::text),
            _ => None,
        };
        known.ok_or_else(String::new)
    }

    fn member(&self, _: &str, _: &Value<'_>) -> Option<Value<'a>> {
        None
    }
}
