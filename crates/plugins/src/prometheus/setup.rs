//! Reads `prometheus [ADDRESS] { ... }`.

use doorstep_corefile::{Diagnostic, Directive};
use doorstep_server::Setup;

use super::metrics_page;

pub fn read(directives: &[Directive], setup: &mut Setup<'_>) -> Result<(), Diagnostic> {
    let directive = setup.once(directives)?;
    for option in &directive.options {
        let name = &option.name;
        match name.text.as_str() {
            "tls" => _ = option.exactly::<1>()?,
            "runtime_metrics" => _ = option.exactly::<0>()?,
            _ => {}
        }
        setup.report(match name.text.as_str() {
            "tls" => name.error("Doorstep serves metrics over plain HTTP only").help("remove `tls`").only_here(),
            "runtime_metrics" => {
                let warning = name.warning("`runtime_metrics` does nothing here: Doorstep has no Go runtime");
                warning.help("remove it; the `process_` metrics show CPU and memory").only_here()
            }
            _ => directive.unknown_option(option, &["runtime_metrics"]),
        });
    }
    setup.serve_http(directive, "localhost:9153", "/metrics", metrics_page).map(drop)
}
