//! `ready`: tells kubelet whether to send queries here.

mod setup;
#[cfg(test)]
mod tests;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use doorstep_corefile::{Diagnostic, Directive};
use doorstep_server::{Config, Page, Plugin, Setup};

use setup::Monitor;

const PATH: &str = "/ready";

pub enum Ready {}

impl Plugin for Ready {
    fn setup(directives: &[Directive], setup: &mut Setup<'_>) -> Result<Option<Ready>, Diagnostic> {
        let directive = setup.once(directives)?;
        let latches = setup::read_monitor(directive, setup) == Monitor::UntilReady;
        let latched = AtomicBool::new(false);
        setup.serve_http(directive, ":8181", PATH, move |server| {
            if server.stopping {
                return Page::text(503, "Shutting down");
            }
            let waiting = if latched.load(Relaxed) { Vec::new() } else { not_ready(server.config) };
            latched.store(latches && waiting.is_empty(), Relaxed);
            if waiting.is_empty() {
                return Page::text(200, "OK");
            }
            let names = waiting.join(",");
            log::info!("plugin/ready: Plugins not ready: {names:?}");
            Page::text(503, names)
        })?;
        Ok(None)
    }
}

/// The directives that cannot answer yet, in the blocks that have `ready`.
fn not_ready(config: &Config) -> Vec<&'static str> {
    let watched =
        config.blocks.iter().filter(|block| block.settings.endpoints.iter().any(|endpoint| endpoint.path == PATH));
    let mut names: Vec<_> = watched
        .flat_map(|block| &block.chain)
        .filter(|stage| !stage.plugin.is_ready())
        .map(|stage| stage.name)
        .collect();
    names.sort_unstable();
    names.dedup();
    names
}
