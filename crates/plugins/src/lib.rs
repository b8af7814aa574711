//! The built-in directives, a folder each.
//!
//! In a folder, `mod.rs` holds the plugin and what it does to a query, `setup.rs` reads its Corefile lines, `metrics.rs`
//! declares its metrics and `tests.rs` tests it. A directive has only those that it needs. What several of them
//! use is in `common`.

mod acl;
mod any;
mod autopath;
mod bind;
mod bufsize;
mod cache;
mod cancel;
mod chaos;
mod common;
mod debug;
mod dns64;
mod errors;
mod file;
mod forward;
mod header;
mod health;
mod hosts;
mod k8s_external;
mod kubernetes;
mod loadbalance;
mod local;
mod log;
mod r#loop;
mod metadata;
mod minimal;
mod multisocket;
mod no_aaaa;
mod nsid;
mod pprof;
mod prometheus;
mod ready;
mod reload;
mod rewrite;
mod root;
mod template;
#[cfg(any(test, feature = "testing"))]
pub mod testing;
mod timeouts;
mod trace;
mod view;
mod whoami;

pub use cache::Cache;
pub use common::{joined, pattern};
use doorstep_server::Registry;
pub use forward::Forward;
pub use prometheus::metrics_page;

/// Every directive, in the order that a query meets them: that of CoreDNS 1.14.7.
pub fn registry() -> Registry {
    let registry = Registry::default()
        .with::<root::Root>("root")
        .with::<metadata::Metadata>("metadata")
        .with::<cancel::Cancel>("cancel")
        .with::<timeouts::Timeouts>("timeouts")
        .with::<multisocket::Multisocket>("multisocket")
        .with::<reload::Reload>("reload")
        .with::<nsid::Nsid>("nsid")
        .with::<bufsize::Bufsize>("bufsize")
        .with::<bind::Bind>("bind")
        .with::<debug::Debug>("debug")
        .with::<trace::Trace>("trace")
        .with::<ready::Ready>("ready")
        .with::<health::Health>("health")
        .with::<pprof::Pprof>("pprof")
        .with::<prometheus::Prometheus>("prometheus")
        .with::<errors::Errors>("errors")
        .with::<log::Log>("log")
        .with::<local::Local>("local")
        .with::<dns64::Dns64>("dns64")
        .with::<any::Any>("any")
        .with::<chaos::Chaos>("chaos")
        .with::<loadbalance::Loadbalance>("loadbalance")
        .with::<rewrite::Rewrite>("rewrite")
        .with::<autopath::Autopath>("autopath")
        .with::<acl::Acl>("acl")
        .with::<no_aaaa::NoAaaa>("no_aaaa")
        .with::<cache::Cache>("cache")
        .with::<header::Header>("header")
        .with::<minimal::Minimal>("minimal")
        .with::<template::Template>("template")
        .with::<hosts::Hosts>("hosts")
        .with::<k8s_external::External>("k8s_external")
        .with::<kubernetes::Kubernetes>("kubernetes")
        .with::<file::File>("file")
        .with::<r#loop::Loop>("loop")
        .with::<forward::Forward>("forward")
        .with::<whoami::Whoami>("whoami")
        .with::<view::View>("view");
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
