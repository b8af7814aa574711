//! What node-cache does to a host, done so that either program can take over from the other.
//!
//! [`Host`] keeps the interface and the firewall rules. [`Template`] builds the Corefile from `Corefile.base` and the
//! kube-dns ConfigMap.

mod host;
mod iptables;
mod kube_dns;
mod link;
mod listeners;
mod metrics;
mod netlink;
mod rules;
mod template;

pub use host::Host;
pub use metrics::register_metrics;
pub use template::{Template, TemplateError, TemplateSettings};
