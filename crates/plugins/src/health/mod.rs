//! `health`: tells kubelet that the process is alive, and delays its end.

mod metrics;
mod setup;
#[cfg(test)]
mod tests;

use std::sync::Arc;
use std::time::{Duration, Instant};

use doorstep_corefile::{Diagnostic, Directive};
use doorstep_server::{Plugin, Setup, Tasks};

/// As in CoreDNS, whose dashboards show these checks.
const SELF_CHECK_INTERVAL: Duration = Duration::from_secs(1);
const SELF_CHECK_TIMEOUT: Duration = Duration::from_secs(3);

pub struct Health;

impl Plugin for Health {
    fn setup(directives: &[Directive], setup: &mut Setup<'_>) -> Result<Option<Health>, Diagnostic> {
        setup.each(directives, setup::read_line);
        Ok(Some(Health))
    }

    /// Times a round trip through the threads that serve queries: it grows when they cannot keep up.
    fn start(self: Arc<Self>, tasks: &mut Tasks) {
        tasks.spawn(async {
            let (duration, failures) = (metrics::DURATION.with(&[]), metrics::FAILURES.with(&[]));
            loop {
                tokio::time::sleep(SELF_CHECK_INTERVAL).await;
                let start = Instant::now();
                if tokio::time::timeout(SELF_CHECK_TIMEOUT, doorstep_server::net::visit_workers()).await.is_err() {
                    log::warn!("plugin/health: the server is overloaded: a worker was busy for {SELF_CHECK_TIMEOUT:?}");
                    failures.inc();
                }
                duration.observe_duration(start.elapsed());
            }
        });
    }
}
