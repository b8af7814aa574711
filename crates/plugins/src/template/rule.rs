//! One `template` block: whether it takes a query, and the answer that it writes.

use doorstep_corefile::{Span, Word};
use doorstep_server::{Link, Request, Zones};
use doorstep_wire::{Answer, Class, Name, OptionCode, Rcode, Record, Rtype, Section};
use regex::Regex;

use super::fields::{Groups, Matched};
use super::gotemplate::Program;
use super::metrics::{self, RECORD_FAILURES, TEMPLATE_FAILURES};
use crate::common::expression::{Expression, Kind, Scope, Value};
use crate::common::records;

pub struct Rule {
    pub span: Span,
    pub class: Class,
    pub rtype: Rtype,
    pub zones: Zones,
    /// Each with its text as written.
    pub patterns: Vec<(Regex, String)>,
    pub declared: Vec<(String, Kind)>,
    /// The value of each of `declared`.
    pub variables: Vec<Expression>,
    pub conditions: Vec<Expression>,
    /// In the order of their sections.
    pub lines: Vec<Line>,
    pub rcode: Rcode,
    /// The data of an extended error.
    pub error: Option<Vec<u8>>,
    pub fallthrough: Zones,
}

/// One record of the answer.
pub struct Line {
    pub section: Section,
    pub word: Word,
    pub form: Form,
}

pub enum Form {
    Fixed(Record),
    /// Fixed but for its owner, which is the query's name.
    Named(Record),
    Rendered(Program),
}

impl Rule {
    pub fn covers(&self, request: &Request) -> bool {
        let question = &request.query.question;
        (self.rtype == question.rtype || self.rtype == Rtype::ANY || question.rtype == Rtype::ANY)
            && (self.class == question.class || self.class == Class::ANY || question.class == Class::ANY)
    }

    /// Whether the query's name must be turned into text.
    pub fn reads_name(&self) -> bool {
        self.patterns.len() + self.variables.len() + self.conditions.len() > 0 || self.renders()
    }

    fn renders(&self) -> bool {
        self.lines.iter().any(|line| matches!(line.form, Form::Rendered(_)))
    }

    pub fn pattern_text(&self, regex: Option<&Regex>) -> &str {
        let written = regex.and_then(|regex| self.patterns.iter().find(|(known, _)| std::ptr::eq(known, regex)));
        written.map_or(".*", |(_, text)| text)
    }

    /// `None` if no pattern matches or a condition is false. `name` is needed only if [`Rule::reads_name`].
    pub fn try_match<'a>(
        &'a self,
        zone: &'a Name,
        name: &'a str,
        request: &'a Request,
        link: Link<'a>,
    ) -> Result<Option<Matched<'a>>, String> {
        let mut groups = Groups { name, found: None };
        if !self.patterns.is_empty() {
            let Some((regex, _)) = self.patterns.iter().find(|(regex, _)| regex.is_match(name)) else {
                return Ok(None);
            };
            if self.variables.len() + self.conditions.len() > 0 || self.renders() {
                groups.found = regex.captures(name).map(|captures| (regex, captures));
            }
        }
        let (mut variables, group) = (Vec::new(), &|key: &Value<'_>| groups.get(key).unwrap_or_default());
        for variable in &self.variables {
            variables.push(variable.value(Scope { request, link, variables: &variables, group })?);
        }
        for condition in &self.conditions {
            if !condition.holds(Scope { request, link, variables: &variables, group })? {
                return Ok(None);
            }
        }
        Ok(Some(Matched { rule: self, zone, request, link, groups, variables }))
    }
}

impl Matched<'_> {
    /// `text` is room to render in.
    pub fn write(&self, answer: &mut Answer, text: &mut String) -> Result<(), String> {
        if self.rule.rcode == Rcode::SERVFAIL {
            answer.reset(&self.request.query.question, Rcode::SERVFAIL);
        } else {
            self.request.begin_answer(answer, self.rule.rcode);
            self.rule.lines.iter().try_for_each(|line| self.write_line(line, answer, text))?;
        }
        if let Some(error) = &self.rule.error {
            answer.options.push(OptionCode::EXTENDED_ERROR, error);
        }
        Ok(())
    }

    fn write_line(&self, line: &Line, answer: &mut Answer, text: &mut String) -> Result<(), String> {
        match &line.form {
            Form::Fixed(record) => answer.push(line.section, record),
            Form::Named(Record { rtype, class, ttl, data, .. }) => {
                let record = Record::new(self.request.name().clone(), *rtype, *ttl, data);
                answer.push(line.section, &Record { class: *class, ..record });
            }
            Form::Rendered(program) => {
                let failure = |family, why: String| {
                    let section = ["answer", "authority", "additional"][line.section as usize];
                    metrics::series(family, self, &[section, &line.word.text]).inc();
                    format!("the template at {} failed: {why}", line.word.span)
                };
                text.clear();
                program.render(0, self, text).map_err(|why| failure(&TEMPLATE_FAILURES, why))?;
                if let Some(record) = records::parse_one(text).map_err(|bad| failure(&RECORD_FAILURES, bad.message))? {
                    answer.push(line.section, &record);
                }
            }
        }
        Ok(())
    }
}
