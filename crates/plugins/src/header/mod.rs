//! `header`: sets and clears flags of queries and replies.

#[cfg(test)]
mod tests;

use doorstep_corefile::{Diagnostic, Directive, Span, Word};
use doorstep_server::{Link, Plugin, Remark, Request, Setup, Step};
use doorstep_wire::{Answer, Flag};

const FLAGS: [(&str, Flag); 3] =
    [("aa", Flag::Authoritative), ("ra", Flag::RecursionAvailable), ("rd", Flag::RecursionDesired)];

#[derive(Default)]
pub struct Header {
    query: Vec<Rule>,
    response: Vec<Rule>,
}

struct Rule {
    flag: Flag,
    on: bool,
    span: Span,
}

impl Header {
    fn read_rule(&mut self, setup: &mut Setup<'_>, line: &Directive) -> Result<(), Diagnostic> {
        let lower = |word: &Word| Word { text: word.text.to_lowercase(), ..word.clone() };
        line.no_options()?;
        let (for_query, action, flags) = match lower(&line.name).text.as_str() {
            // Older releases of CoreDNS let `response` be left out.
            "set" | "clear" => (false, &line.name, line.at_least(1)?),
            _ => {
                let for_query = lower(&line.name).choice(&[("query", true), ("response", false)])?;
                (for_query, &line.at_least(2)?[0], &line.args[1..])
            }
        };
        let on = lower(action).choice(&[("set", true), ("clear", false)])?;
        for word in flags {
            let rule = Rule { flag: lower(word).choice(&FLAGS)?, on, span: word.span.clone() };
            match (for_query, rule.flag) {
                (false, _) => self.response.push(rule),
                (true, Flag::RecursionDesired) => self.query.push(rule),
                (true, _) => {
                    let warning = word.warning(format!("`{}` means nothing in a query", word.text));
                    setup.report(warning.help("write `response` to change the reply"));
                }
            }
        }
        Ok(())
    }
}

impl Plugin for Header {
    fn setup(directives: &[Directive], setup: &mut Setup<'_>) -> Result<Option<Header>, Diagnostic> {
        let mut header = Header::default();
        setup.each(directives, |setup, directive| {
            directive.exactly::<0>()?;
            if directive.options.is_empty() {
                let fault = directive.name.error("`header` has no rules");
                return Err(fault.help("give it a `{ }` block with a line such as `response set ra`"));
            }
            Ok(setup.each(&directive.options, |setup, line| header.read_rule(setup, line)))
        });
        Ok(Some(header))
    }

    fn on_query(&self, request: &mut Request, _: &mut Answer, _: Link<'_>) -> Step {
        self.query.iter().for_each(|rule| request.query.flags.set(rule.flag, rule.on));
        if self.response.is_empty() { Step::Next } else { Step::Review(0) }
    }

    fn on_answer(&self, _: u64, request: &mut Request, answer: &mut Answer, _: Link<'_>) {
        for rule in &self.response {
            answer.set_flag(rule.flag, rule.on);
            answer.override_echo(&request.query, rule.flag, rule.on);
        }
    }

    fn explain(&self, _: &Request, _: Link<'_>) -> Vec<Remark> {
        let rules =
            self.query.iter().map(|rule| (rule, "query")).chain(self.response.iter().map(|rule| (rule, "reply")));
        let remark = |(rule, message): (&Rule, &str)| {
            let verb = if rule.on { "sets" } else { "clears" };
            Remark::new(&rule.span, format!("{verb} {} in the {message}", rule.span.text().to_uppercase()))
        };
        rules.map(remark).collect()
    }
}
