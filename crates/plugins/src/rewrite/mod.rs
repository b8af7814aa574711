//! `rewrite`: changes a query on its way in, and its answer on the way out.

mod alias;
mod edns;
mod index;
mod matcher;
mod regex;
mod rename;
mod rule;
mod setup;
#[cfg(test)]
mod tests;

use doorstep_corefile::{Diagnostic, Directive};
use doorstep_server::{Link, Plugin, Remark, Request, Resolution, Setup, Step};
use doorstep_wire::{Answer, Rcode};
use index::Index;
use matcher::{InvalidName, Substitution};
use rule::{Action, Effect, Rule};

pub struct Rewrite {
    rules: Vec<Rule>,
    index: Index,
}

/// Each rule that has work on the way out replaces the question, if only with itself, and leaves this note on it.
/// The request so holds the rules to undo, in order, and the question that each of them saw.
#[derive(Clone, Copy)]
struct Note {
    rule: usize,
    is_first: bool,
    /// Where the option that the rule replaced stands in [`Request::set_aside`].
    set_aside: Option<usize>,
}

impl Note {
    fn pack(self) -> u64 {
        (self.set_aside.map_or(0, |at| at as u64 + 1) << 32) | (self.rule as u64) << 1 | u64::from(self.is_first)
    }

    fn unpack(bits: u64) -> Note {
        let set_aside = ((bits >> 32) as usize).checked_sub(1);
        Note { rule: (bits as u32 >> 1) as usize, is_first: bits & 1 != 0, set_aside }
    }
}

impl Rewrite {
    /// Applies the rules that match, and shows `applied` each with the request as it left it.
    fn apply(
        &self,
        request: &mut Request,
        link: Link<'_>,
        mut applied: impl FnMut(&Rule, &Request),
    ) -> Result<Step, (&Rule, InvalidName)> {
        let mut step = Step::Next;
        let mut candidates = self.index.candidates(request.name(), 0);
        while let Some(position) = candidates.next() {
            let rule = &self.rules[position];
            let (question, set_aside) = match rule.action.apply(request, link).map_err(|fault| (rule, fault))? {
                Effect::None => continue,
                Effect::Final => (None, None),
                Effect::Ask(question) => (Some(question), None),
                Effect::Review(set_aside) => (Some(request.query.question.clone()), set_aside),
            };
            if let Some(question) = question {
                request.replace_question(
                    question,
                    Note { rule: position, is_first: step == Step::Next, set_aside }.pack(),
                );
                step = Step::Review(0);
            }
            applied(rule, request);
            if rule.stops {
                break;
            }
            if matches!(rule.action, Action::Name(_)) {
                candidates = self.index.candidates(request.name(), position + 1);
            }
        }
        Ok(step)
    }

    /// Undoes the rules that were applied, the last first. Stops short of a `cname` rule that needs a lookup, and
    /// returns it.
    fn undo(&self, request: &mut Request, answer: &mut Answer) -> Option<&Substitution> {
        loop {
            let note = Note::unpack(request.replacement_note().expect("`apply` replaced the question"));
            match &self.rules[note.rule].action {
                Action::Alias(substitution) if alias::applies(substitution, answer) => return Some(substitution),
                _ if self.undo_last(request, answer).is_first => return None,
                _ => {}
            }
        }
    }

    fn undo_last(&self, request: &mut Request, answer: &mut Answer) -> Note {
        let (asked, note) = request.restore_question().expect("`apply` replaced the question");
        let note = Note::unpack(note);
        self.rules[note.rule].action.finish(&asked, note.set_aside, request, answer);
        note
    }
}

impl Plugin for Rewrite {
    fn setup(directives: &[Directive], setup: &mut Setup<'_>) -> Result<Option<Rewrite>, Diagnostic> {
        let rules = setup::read(directives, setup);
        let index = Index::new(rules.iter().map(|rule| rule.action.matcher()))
            .map_err(|why| directives[0].name.error(format!("the rules are too large: {why}")).help("use fewer"))?;
        Ok(Some(Rewrite { rules, index }))
    }

    fn on_query(&self, request: &mut Request, answer: &mut Answer, link: Link<'_>) -> Step {
        self.apply(request, link, |_, _| {}).unwrap_or_else(|(_, name)| {
            request.fail(answer, Rcode::SERVFAIL, format!("invalid name after rewrite: {name}"))
        })
    }

    fn on_answer(&self, _: u64, request: &mut Request, answer: &mut Answer, _: Link<'_>) {
        if self.undo(request, answer).is_some() {
            request.wait_after_review();
        }
    }

    fn resolve<'a>(&'a self, request: &'a mut Request, answer: &'a mut Answer, link: Link<'a>) -> Resolution<'a> {
        Box::pin(async move {
            while let Some(substitution) = self.undo(request, answer) {
                alias::redirect(substitution, request, answer, link).await;
                if self.undo_last(request, answer).is_first {
                    break;
                }
            }
        })
    }

    fn explain(&self, request: &Request, link: Link<'_>) -> Vec<Remark> {
        let mut remarks = Vec::new();
        let outcome = self.apply(&mut request.clone(), link, |rule, request| {
            remarks.push(Remark::new(&rule.span, rule.action.describe(request)));
        });
        if let Err((rule, name)) = outcome {
            remarks.push(Remark::new(&rule.span, format!("makes the invalid name {name}, and answers SERVFAIL")));
        }
        remarks
    }
}
