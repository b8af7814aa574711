//! The built-in directives, a folder each.
//!
//! In a folder, `mod.rs` holds the plugin and what it does to a query, `setup.rs` reads its Corefile lines, `metrics.rs`
//! declares its metrics and `tests.rs` tests it. A directive has only those that it needs.

mod autopath;
mod bind;
pub mod fallthrough;
mod health;
mod k8s_external;
mod kubernetes;
mod multisocket;
pub mod pattern;
mod prometheus;
mod ready;
mod reload;
#[cfg(test)]
mod testing;

use doorstep_server::Registry;
pub use prometheus::metrics_page;

/// Every directive, in the order that a query meets them: that of CoreDNS 1.14.7.
pub fn registry() -> Registry {
    let registry = Registry::default()
        .with::<multisocket::Multisocket>("multisocket")
        .with::<reload::Reload>("reload")
        .with::<bind::Bind>("bind")
        .with::<ready::Ready>("ready")
        .with::<health::Health>("health")
        .with::<prometheus::Prometheus>("prometheus")
        .with::<autopath::Autopath>("autopath")
        .with::<k8s_external::External>("k8s_external")
        .with::<kubernetes::Kubernetes>("kubernetes");
    ABSENT
        .iter()
        .flat_map(|(names, advice)| names.iter().map(move |name| (name, advice)))
        .fold(registry, |registry, (name, advice)| registry.without(name, advice))
}

/// What CoreDNS has, or had, and Doorstep lacks, with what to do instead.
const ABSENT: [(&[&str], &str); 6] = [
    (&["proxy"], "CoreDNS replaced it with `forward`; write that instead"),
    (&["shed"], "remove it: Doorstep sheds load by itself, within its memory budget"),
    (&["dnstap"], "remove it; `log` records queries"),
    (
        &["tls", "https", "https3", "quic", "grpc_server", "proxyproto"],
        "Doorstep serves plain DNS only; put a proxy in front of it for other transports",
    ),
    (
        &["auto", "azure", "clouddns", "etcd", "grpc", "nomad", "route53", "secondary"],
        "serve that zone with CoreDNS, and `forward` to it from here",
    ),
    (&["dnssec", "erratic", "geoip", "on", "sign", "transfer", "tsig"], "remove it, or serve this block with CoreDNS"),
];
