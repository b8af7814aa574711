//! `prometheus`: counts a block's queries, and serves all metrics.

mod process;

use doorstep_corefile::{Diagnostic, Directive};
use doorstep_server::metrics::traffic::Traffic;
use doorstep_server::metrics::{self, Text};
use doorstep_server::{Config, HttpView, Link, Page, Plugin, Request, Setup, Step};
use doorstep_wire::Answer;

pub struct Prometheus;

impl Plugin for Prometheus {
    fn setup(directives: &[Directive], setup: &mut Setup<'_>) -> Result<Option<Prometheus>, Diagnostic> {
        let directive = setup.once(directives)?;
        for option in &directive.options {
            if option.name.text == "tls" {
                return Err(option
                    .name
                    .error("Doorstep serves metrics over plain HTTP only")
                    .help("remove `tls`")
                    .only_here());
            }
            if option.name.text != "runtime_metrics" {
                return Err(directive.unknown_option(option, &["runtime_metrics"]));
            }
            let warning = option.name.warning("`runtime_metrics` does nothing here: Doorstep has no Go runtime");
            setup.report(warning.help("remove it; the `process_` metrics show CPU and memory").only_here());
        }
        setup.serve_http(directive, "localhost:9153", "/metrics", metrics_page)?;
        Ok(Some(Prometheus))
    }

    fn on_query(&self, _: &mut Request, _: &mut Answer, _: Link<'_>) -> Step {
        Step::Review(0)
    }

    fn on_answer(&self, _: u64, request: &mut Request, answer: &mut Answer, link: Link<'_>) {
        let traffic = link.per_route(|route| {
            Traffic::new(&route.server, &route.zone.to_string(), route.view(), route.block.chain.len())
        });
        traffic.count(request, answer);
    }
}

/// The page that a scrape gets.
pub fn metrics_page(server: &HttpView<'_>) -> Page {
    let mut text = metrics::scrape();
    write_enabled(server.config, &mut text);
    process::write(&mut text);
    Page { status: 200, content_type: "text/plain; version=0.0.4; charset=utf-8", body: text.into_string() }
}

fn write_enabled(config: &Config, text: &mut Text) {
    const NAME: &str = "coredns_plugin_enabled";
    text.family(NAME, "gauge", "Directives in the chain of each zone.");
    for block in &config.blocks {
        let view = block.settings.view.as_ref().map_or("", |view| &view.name);
        for (address, key) in block.listeners() {
            let (server, zone) = (format!("dns://{address}"), key.zone.to_string());
            // CoreDNS lists only what handles queries.
            for name in block.directives.iter().filter(|name| !SETTINGS_ONLY.contains(name)) {
                text.sample(NAME, &[("server", &server), ("zone", &zone), ("view", view), ("name", name)], 1);
            }
        }
    }
}

const SETTINGS_ONLY: [&str; 9] =
    ["root", "timeouts", "multisocket", "reload", "bind", "debug", "ready", "health", "pprof"];
