//! Reads `trace [[KIND] ENDPOINT] { ... }`.

use doorstep_corefile::{Diagnostic, Directive};
use doorstep_server::Setup;

const OPTIONS: [&str; 7] = [
    "every",
    "service",
    "client_server",
    "datadog_analytics_rate",
    "zipkin_max_backlog_size",
    "zipkin_max_batch_size",
    "zipkin_max_batch_interval",
];

pub fn read(directives: &[Directive], setup: &mut Setup<'_>) -> Result<(), Diagnostic> {
    setup.each(directives, |setup, directive| {
        setup.each(&directive.options, |_, option| match option.name.text.as_str() {
            "client_server" | "datadog_analytics_rate" => option.between(0, 1),
            name if OPTIONS.contains(&name) => option.between(1, 1),
            _ => Err(directive.unknown_option(option, &OPTIONS)),
        });
        match directive.between(0, 2)? {
            [kind, _] => kind.keyword(&[("zipkin", ()), ("datadog", ())]),
            _ => Ok(()),
        }
    });
    let warning = directives[0].name.warning("`trace` does nothing in Doorstep, and sends no traces");
    setup.report(warning.help("remove it; `log` and `prometheus` show how long queries take").only_here());
    Ok(())
}
