//! `trace`: accepted, so that a Corefile written for CoreDNS loads. No traces are sent.

use doorstep_corefile::{Diagnostic, Directive};
use doorstep_server::{Plugin, Setup};

const OPTIONS: [&str; 7] = [
    "every",
    "service",
    "client_server",
    "datadog_analytics_rate",
    "zipkin_max_backlog_size",
    "zipkin_max_batch_size",
    "zipkin_max_batch_interval",
];

pub enum Trace {}

impl Plugin for Trace {
    fn setup(directives: &[Directive], setup: &mut Setup<'_>) -> Result<Option<Trace>, Diagnostic> {
        setup.each(directives, |setup, directive| {
            setup.each(&directive.options, |_, option| match option.name.text.as_str() {
                "client_server" | "datadog_analytics_rate" => option.between(0, 1),
                name if OPTIONS.contains(&name) => option.between(1, 1),
                _ => Err(directive.unknown_option(option, &OPTIONS)),
            });
            match directive.between(0, 2)? {
                [kind, _] => kind.choice(&[("zipkin", ()), ("datadog", ())]),
                _ => Ok(()),
            }
        });
        let warning = directives[0].name.warning("`trace` does nothing in Doorstep, and sends no traces");
        setup.report(warning.help("remove it; `log` and `prometheus` show how long queries take").only_here());
        Ok(None)
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::{load, refusal};

    #[test]
    fn it_loads_with_a_warning() {
        let loaded = load(". {\ntrace zipkin tracer:9411 {\nevery 100\nclient_server\n}\n}", &[]);
        assert!(!loaded.has_errors() && loaded.diagnostics[0].message.contains("does nothing"));
        assert_eq!(refusal("trace {\nevry 100\n}").0, "evry");
    }
}
