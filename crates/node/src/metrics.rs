//! `coredns_nodecache_setup_errors_total`.

use std::fmt::Display;

use doorstep_server::metrics::{Counter, Family};

static ERRORS: Family<Counter> = Family::counter(
    "coredns_nodecache_setup_errors_total",
    "Failures to set up the interface, the firewall rules or the Corefile.",
    &["errortype"],
);

/// A value of the label `errortype`.
#[derive(Clone, Copy)]
pub(crate) struct SetupError(&'static str);

impl SetupError {
    pub(crate) const CONFIG_MAP: Self = Self("configmap");
    pub(crate) const INTERFACE_ADD: Self = Self("interface_add");
    pub(crate) const INTERFACE_CHECK: Self = Self("interface_check");
    pub(crate) const IPTABLES: Self = Self("iptables");
    pub(crate) const IPTABLES_LOCK: Self = Self("iptables_lock");
    const ALL: [Self; 5] =
        [Self::CONFIG_MAP, Self::INTERFACE_ADD, Self::INTERFACE_CHECK, Self::IPTABLES, Self::IPTABLES_LOCK];

    /// Logs and counts a failure. None of them ends the process: DNS may well work without the step.
    pub(crate) fn report(self, problem: impl Display) {
        log::error!("{problem}");
        ERRORS.with(&[self.0]).inc();
    }
}

/// Makes the series appear, at zero.
pub fn register_metrics() {
    for kind in SetupError::ALL {
        ERRORS.with(&[kind.0]);
    }
}
