//! `template`: answers from records written as Go templates.

mod fields;
mod gotemplate;
mod metrics;
mod rule;
mod setup;
#[cfg(test)]
mod tests;

use std::cell::RefCell;

use doorstep_corefile::{Diagnostic, Directive};
use doorstep_server::{Link, Plugin, Remark, Request, Resolution, Setup, Step, Zones};
use doorstep_wire::{Answer, Flag, Name, Question, Rcode, Rtype, Section};
use fields::Matched;
use metrics::Matches;
use rule::Rule;
use smallvec::SmallVec;

thread_local! {
    /// Room for the query's name and for a record, as text.
    static TEXTS: RefCell<(String, String)> = const { RefCell::new((String::new(), String::new())) };
}

#[derive(Default)]
pub struct Template {
    rules: Vec<Rule>,
    /// Those of all rules.
    zones: Zones,
    /// For each of `zones`, its rules in the order written.
    by_zone: Vec<Vec<usize>>,
    /// A bit for each type that a rule may take, so that other queries pass at once.
    types: u64,
}

/// What a rule that covers a query makes of it.
enum Verdict<'a> {
    Takes(Matched<'a>),
    FallsThrough,
    /// Nothing matches, and there is no `fallthrough`.
    Blocks,
    Fails(String),
}

fn type_bit(rtype: Rtype) -> u64 {
    if rtype == Rtype::ANY { u64::MAX } else { 1 << (rtype.to_int() % 61) }
}

impl Template {
    /// The rules that cover a request, in the order written, each with the position of its longest zone for it.
    fn covering<'a>(&'a self, request: &'a Request) -> impl Iterator<Item = (&'a Rule, usize)> {
        let positions = self.zones.positions_of(request.name());
        let mut lists: SmallVec<[_; 4]> = positions.map(|zone| (self.by_zone[zone].as_slice(), zone)).collect();
        let merged = std::iter::from_fn(move || {
            let heads = lists.iter().filter_map(|(list, zone)| Some((*list.first()?, *zone)));
            let (index, zone) = heads.min_by_key(|(index, _)| *index)?;
            lists.iter_mut().for_each(|(list, _)| *list = list.strip_prefix(&[index]).unwrap_or(list));
            Some((&self.rules[index], zone))
        });
        merged.filter(|(rule, _)| rule.covers(request))
    }

    fn judge<'a>(
        &'a self,
        rule: &'a Rule,
        zone: usize,
        name: &'a str,
        request: &'a Request,
        link: Link<'a>,
    ) -> Verdict<'a> {
        match rule.try_match(&self.zones.as_slice()[zone], name, request, link) {
            Ok(Some(matched)) => Verdict::Takes(matched),
            Ok(None) if rule.fallthrough.contains(request.name()) => Verdict::FallsThrough,
            Ok(None) => Verdict::Blocks,
            Err(why) => Verdict::Fails(format!("an expression of the template at {} failed: {why}", rule.span)),
        }
    }

    fn serve(
        &self,
        request: &Request,
        answer: &mut Answer,
        link: Link<'_>,
        texts: &mut (String, String),
    ) -> Result<Step, String> {
        let (name, record) = texts;
        name.clear();
        for (rule, zone) in self.covering(request) {
            if name.is_empty() && rule.reads_name() {
                request.name().write_text(name);
            }
            match self.judge(rule, zone, name, request, link) {
                Verdict::Takes(matched) => {
                    let counters: &Vec<Matches> =
                        link.per_route(|_| self.by_zone.iter().map(|_| Matches::default()).collect());
                    counters[zone].count(&matched);
                    matched.write(answer, record)?;
                    return Ok(if open_alias(request, answer).is_some() { Step::Wait } else { Step::Done });
                }
                Verdict::FallsThrough => {}
                Verdict::Blocks => {
                    answer.reset(&request.query.question, Rcode::SERVFAIL);
                    return Ok(Step::Done);
                }
                Verdict::Fails(why) => return Err(why),
            }
        }
        Ok(Step::Next)
    }
}

/// For a query of an address, the target of a CNAME for which the answer has no record yet.
fn open_alias(request: &Request, answer: &Answer) -> Option<Name> {
    if !matches!(request.rtype(), Rtype::A | Rtype::AAAA) || answer.count(Section::Answer) == 0 {
        return None;
    }
    let records = answer.section(Section::Answer);
    let mut targets =
        records.clone().filter(|record| record.rtype() == Rtype::CNAME).filter_map(|alias| alias.target());
    targets.find(|target| records.clone().all(|record| record.name() != *target))
}

impl Plugin for Template {
    fn setup(directives: &[Directive], setup: &mut Setup<'_>) -> Result<Option<Template>, Diagnostic> {
        let mut template = Template { rules: setup.each(directives, setup::rule), ..Template::default() };
        for (index, rule) in template.rules.iter().enumerate() {
            template.types |= type_bit(rule.rtype);
            for zone in rule.zones.as_slice() {
                let position = template.zones.insert(zone.clone());
                template.by_zone.resize_with(template.zones.as_slice().len(), Vec::new);
                template.by_zone[position].push(index);
            }
        }
        Ok(Some(template))
    }

    fn on_query(&self, request: &mut Request, answer: &mut Answer, link: Link<'_>) -> Step {
        if self.types & type_bit(request.rtype()) == 0 {
            return Step::Next;
        }
        let served = TEXTS.with_borrow_mut(|texts| self.serve(request, answer, link, texts));
        request.declined = served == Ok(Step::Done) && answer.rcode() == Rcode::SERVFAIL;
        served.unwrap_or_else(|why| request.fail(answer, Rcode::SERVFAIL, why))
    }

    /// Adds the addresses of an alias's target to the answer that `on_query` wrote.
    fn resolve<'a>(&'a self, request: &'a mut Request, answer: &'a mut Answer, link: Link<'a>) -> Resolution<'a> {
        Box::pin(async move {
            let Some(name) = open_alias(request, answer) else { return };
            let found = link.lookup(request, Question { name, ..request.query.question }).await;
            answer.edit(|sections| sections.answer.extend(found.sections().answer));
            if found.flags().has(Flag::Truncated) {
                answer.set_flag(Flag::Truncated, true);
            }
        })
    }

    fn explain(&self, request: &Request, link: Link<'_>) -> Vec<Remark> {
        let (name, mut remarks) = (request.name().to_string(), Vec::new());
        for (rule, zone) in self.covering(request) {
            let verdict = self.judge(rule, zone, &name, request, link);
            let text = match &verdict {
                Verdict::Takes(_) if rule.lines.is_empty() => format!("answers {} with no records", rule.rcode),
                Verdict::Takes(_) => format!("answers {} with its own records", rule.rcode),
                Verdict::FallsThrough => "does not match, and falls through".to_owned(),
                Verdict::Blocks => "does not match, and answers SERVFAIL for lack of `fallthrough`".to_owned(),
                Verdict::Fails(why) => format!("answers SERVFAIL, as {why}"),
            };
            remarks.push(Remark::new(&rule.span, text));
            if !matches!(verdict, Verdict::FallsThrough) {
                break;
            }
        }
        remarks
    }
}
