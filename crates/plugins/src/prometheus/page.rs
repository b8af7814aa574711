//! What a scrape gets: the registered series, and those that are read from the configuration and the process.

use doorstep_server::metrics::{self, Text};
use doorstep_server::{Config, HttpView, Page};

use super::process;

/// CoreDNS lists as enabled only the directives that handle queries.
const SETTINGS_ONLY: [&str; 9] =
    ["root", "timeouts", "multisocket", "reload", "bind", "debug", "ready", "health", "pprof"];

pub fn metrics_page(server: &HttpView<'_>) -> Page {
    let mut text = metrics::scrape();
    write_enabled(server.config, &mut text);
    process::write(&mut text);
    Page { status: 200, content_type: "text/plain; version=0.0.4; charset=utf-8", body: text.into_string() }
}

fn write_enabled(config: &Config, text: &mut Text) {
    const NAME: &str = "coredns_plugin_enabled";
    text.family(NAME, "gauge", "Directives in the chain of each zone.");
    for block in config.blocks.iter().filter(|block| block.directives.contains(&"prometheus")) {
        let view = block.settings.view.as_ref().map_or("", |view| &view.name);
        for (address, key) in block.listeners() {
            let (server, zone) = (format!("dns://{address}"), key.zone.to_string());
            for name in block.directives.iter().filter(|name| !SETTINGS_ONLY.contains(name)) {
                text.sample(NAME, &[("server", &server), ("zone", &zone), ("view", view), ("name", name)], 1);
            }
        }
    }
}
