//! `hosts`: answers from a hosts file, and from lines like its own in the Corefile.

mod file;
mod index;
mod metrics;
mod setup;
mod table;
#[cfg(test)]
mod tests;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::UNIX_EPOCH;

use doorstep_corefile::{Diagnostic, Directive, Span};
use doorstep_server::{Link, Plugin, Remark, Request, Setup, Step, Tasks, Zones};
use doorstep_wire::{Answer, Class, Flag, Name, Rcode, Record, Rtype, Section};
use table::{Family, Records, Table};

pub struct Hosts {
    span: Span,
    path: PathBuf,
    zones: Zones,
    table: Arc<Table>,
    ttl: u32,
    fallthrough: Zones,
    fallthrough_unsupported: bool,
}

enum Verdict<'a> {
    /// The query is none of this directive's business.
    Pass,
    FallThrough,
    /// An unlisted name cannot be denied, as there is no SOA.
    Fail,
    NoData,
    Records(Records<'a>),
}

impl Hosts {
    /// Whether it answers an AAAA query for `name` with records.
    pub(crate) fn has_ipv6(&self, name: &Name) -> bool {
        self.zones.contains(name) && self.table.addresses(name, Family::V6).is_some()
    }

    fn judge(&self, request: &Request) -> Verdict<'_> {
        let name = request.name();
        let find = |family| self.table.addresses(name, family);
        let family = match request.rtype() {
            _ if !matches!(request.query.question.class, Class::IN | Class::ANY) => return Verdict::Pass,
            // Reverse zones need not be among the directive's.
            Rtype::PTR => {
                let names = name.reverse_address().and_then(|address| self.table.names(address));
                return names.map_or(Verdict::Pass, Verdict::Records);
            }
            _ if !self.zones.contains(name) => return Verdict::Pass,
            Rtype::A => Some(Family::V4),
            Rtype::AAAA => Some(Family::V6),
            _ if self.fallthrough_unsupported && self.fallthrough.contains(name) => return Verdict::FallThrough,
            _ => None,
        };
        if let Some(addresses) = family.and_then(find) {
            Verdict::Records(addresses)
        } else if [Family::V4, Family::V6].into_iter().any(|other| Some(other) != family && find(other).is_some()) {
            Verdict::NoData
        } else if self.fallthrough.contains(name) {
            Verdict::FallThrough
        } else {
            Verdict::Fail
        }
    }
}

impl Plugin for Hosts {
    fn setup(directives: &[Directive], setup: &mut Setup<'_>) -> Result<Option<Hosts>, Diagnostic> {
        setup::read(directives, setup).map(Some)
    }

    fn on_query(&self, request: &mut Request, answer: &mut Answer, _: Link<'_>) -> Step {
        match self.judge(request) {
            Verdict::Pass | Verdict::FallThrough => return Step::Next,
            Verdict::Fail => return request.decline(answer, Rcode::SERVFAIL),
            Verdict::NoData => request.begin_answer(answer, Rcode::NOERROR),
            Verdict::Records(records) => {
                request.begin_answer(answer, Rcode::NOERROR);
                for data in records.data() {
                    answer.push(Section::Answer, &Record::new(request.name().clone(), request.rtype(), self.ttl, data));
                    // A block list gives one address a million names.
                    if answer.flags().has(Flag::Truncated) {
                        break;
                    }
                }
            }
        }
        Step::Done
    }

    fn start(self: Arc<Self>, _: &mut Tasks) {
        metrics::ENTRIES.set(&[&self.path.to_string_lossy()], self.table.record_count() as f64);
        if let Ok(modified) = self.path.metadata().and_then(|file| file.modified()) {
            metrics::RELOAD_TIME.set(&[], modified.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64());
        }
    }

    fn explain(&self, request: &Request, _: Link<'_>) -> Vec<Remark> {
        let (name, rtype) = (request.name(), request.rtype());
        let text = match self.judge(request) {
            Verdict::Pass => return Vec::new(),
            Verdict::FallThrough => format!("lists no {rtype} record for {name}, and falls through"),
            Verdict::Fail => format!("does not list {name}, and answers SERVFAIL as no `fallthrough` covers it"),
            Verdict::NoData => format!("lists {name} but no {rtype} record for it, so the answer is empty"),
            Verdict::Records(_) => format!("answers with the {rtype} records that it lists for {name}"),
        };
        vec![Remark::new(&self.span, text)]
    }
}
