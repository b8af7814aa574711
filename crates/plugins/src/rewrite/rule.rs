//! The kinds of rule, and what each does to a query and to its answer.

use std::ops::RangeInclusive;

use doorstep_corefile::Span;
use doorstep_server::{Link, Request};
use doorstep_wire::{Answer, Class, Question, Rcode, Rtype};

use super::edns::OptionEdit;
use super::matcher::{InvalidName, Matcher, Substitution};
use super::rename::Rename;

pub struct Rule {
    pub span: Span,
    /// Once it has applied, no later rule is tried.
    pub stops: bool,
    pub action: Action,
}

pub enum Action {
    Name(Box<Rename>),
    Type { from: Rtype, to: Rtype },
    Class { from: Class, to: Class },
    Ttl(Matcher, RangeInclusive<u32>),
    Rcode { names: Matcher, from: Rcode, to: Rcode },
    Alias(Box<Substitution>),
    Edns(OptionEdit),
}

/// What a rule makes of a query.
pub enum Effect {
    /// It does not apply.
    None,
    /// It has applied, and has no interest in the answer.
    Final,
    /// Ask this instead, and show the rule the answer.
    Ask(Question),
    /// Show the rule the answer, and what it put at this place in [`Request::set_aside`].
    Review(Option<usize>),
}

impl Action {
    /// The names that it is limited to.
    pub fn matcher(&self) -> Option<&Matcher> {
        match self {
            Action::Name(rename) => Some(&rename.question.matcher),
            Action::Ttl(names, _) | Action::Rcode { names, .. } => Some(names),
            Action::Type { .. } | Action::Class { .. } | Action::Alias(_) | Action::Edns(_) => None,
        }
    }

    pub fn apply(&self, request: &mut Request, link: Link<'_>) -> Result<Effect, InvalidName> {
        let question = &request.query.question;
        Ok(match self {
            Action::Name(rename) => match rename.question.apply(&question.name)? {
                Some(name) => Effect::Ask(Question { name, ..*question }),
                None => Effect::None,
            },
            Action::Type { from, to } if question.rtype == *from => {
                Effect::Ask(Question { rtype: *to, ..question.clone() })
            }
            Action::Class { from, to } if question.class == *from => {
                Effect::Ask(Question { class: *to, ..question.clone() })
            }
            Action::Ttl(names, _) | Action::Rcode { names, .. } if names.matches(&question.name) => {
                Effect::Review(None)
            }
            Action::Alias(_) => Effect::Review(None),
            Action::Edns(edit) => edit.apply(request, link),
            _ => Effect::None,
        })
    }

    /// Makes the answer to `asked` one to the request's question, which is again the one that the rule saw.
    pub fn finish(&self, asked: &Question, set_aside: Option<usize>, request: &Request, answer: &mut Answer) {
        match self {
            Action::Name(rename) => rename.finish(&asked.name, &request.query.question, answer),
            Action::Type { .. } | Action::Class { .. } => answer.set_question(&request.query.question),
            Action::Ttl(_, range) => answer.set_ttls(|record| record.ttl().clamp(*range.start(), *range.end())),
            Action::Rcode { from, to, .. } if answer.rcode() == *from => answer.set_rcode(*to),
            Action::Edns(edit) => edit.revert(set_aside.map(|at| &request.set_aside[at..]), answer),
            Action::Rcode { .. } | Action::Alias(_) => {}
        }
    }

    /// What it has just done to `request`.
    pub fn describe(&self, request: &Request) -> String {
        match self {
            Action::Name(rename) if rename.changes_owners() => {
                format!("asks for {} instead, and rewrites the names in the answer", request.name())
            }
            Action::Name(_) => format!("asks for {} instead, and leaves that name in the answer", request.name()),
            Action::Type { to, .. } => format!("asks for type {to} instead"),
            Action::Class { to, .. } => format!("asks in class {to} instead"),
            Action::Ttl(_, range) if range.start() == range.end() => format!("sets TTLs to {} s", range.start()),
            Action::Ttl(_, range) => format!("keeps TTLs between {} and {} s", range.start(), range.end()),
            Action::Rcode { from, to, .. } => format!("turns {from} into {to}"),
            Action::Alias(_) => "follows another target if a CNAME in the answer matches".to_owned(),
            Action::Edns(edit) => edit.describe(request),
        }
    }
}
