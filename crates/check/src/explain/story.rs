//! Traces as text.

use std::fmt;

use doorstep_corefile::Span;
use doorstep_server::ListenAddress;
use doorstep_server::logging::Printable;
use doorstep_wire::Section;

use super::trace::Trace;
use crate::judge::Subject;

/// Records shown of one answer.
const SHOWN_RECORDS: usize = 10;

enum Line {
    Text(String),
    /// A place, a directive, and what it does.
    Row([String; 3]),
}

#[derive(Default)]
pub struct Story(Vec<Line>);

impl Story {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn paragraph(&mut self, heading: String) {
        if !self.is_empty() {
            self.say(String::new());
        }
        self.say(heading);
    }

    fn say(&mut self, text: String) {
        self.0.push(Line::Text(text));
    }

    pub fn visit(&mut self, subject: &Subject, listener: ListenAddress, trace: &Trace) {
        self.say(format!("  {} ({}) on {listener}", subject.title, subject.target));
        for event in &trace.events {
            let place = place(subject, &event.remark.span);
            self.0.push(Line::Row([place, event.directive.to_owned(), event.remark.text.clone()]));
        }
    }

    /// Says who answers, and with what if that is known.
    pub fn conclude(&mut self, subject: &Subject, trace: &Trace) {
        let who = |directive, span| format!("`{directive}` at {}", place(subject, span));
        if let Some(exit) = trace.exits.first() {
            let servers: Vec<_> = exit.upstreams.iter().map(ToString::to_string).collect();
            let source = if servers.is_empty() { "what it learns while it runs".into() } else { servers.join(" or ") };
            return self.say(format!("  Answered by {}, from {source}.", who(exit.directive, &exit.span)));
        }
        let Some(answer) = &trace.answer else { return self.say("  The query is dropped without a reply.".into()) };
        let (rcode, count) = (answer.rcode(), answer.count(Section::Answer));
        self.say(match &trace.answerer {
            Some((directive, span)) if count == 0 => {
                format!("  Answered by {}: {rcode}, no records.", who(directive, span))
            }
            Some((directive, span)) => format!("  Answered by {}: {rcode}.", who(directive, span)),
            None if trace.events.is_empty() => format!("  No block takes the query: {rcode}."),
            None => format!("  No directive of the block answers: {rcode}."),
        });
        for record in answer.section(Section::Answer).take(SHOWN_RECORDS) {
            self.say(format!("    {} {} {} {}", record.name(), record.ttl(), record.rtype(), record.data_in_brief()));
        }
        if count > SHOWN_RECORDS {
            self.say(format!("    and {} more", count - SHOWN_RECORDS));
        }
    }
}

fn place(subject: &Subject, span: &Span) -> String {
    subject.places.find(span).to_string()
}

/// Without a final line break.
impl fmt::Display for Story {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rows = || self.0.iter().filter_map(|line| if let Line::Row(row) = line { Some(row) } else { None });
        let [places, names] = [0, 1].map(|column| rows().map(|row| row[column].chars().count()).max().unwrap_or(0));
        for (index, line) in self.0.iter().enumerate() {
            f.write_str(if index == 0 { "" } else { "\n" })?;
            match line {
                Line::Text(text) => Printable(text).fmt(f)?,
                Line::Row([place, name, text]) => {
                    Printable(format!("    {place:places$}  {name:names$}  {text}")).fmt(f)?
                }
            }
        }
        Ok(())
    }
}
