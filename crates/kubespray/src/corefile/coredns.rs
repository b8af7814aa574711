//! The Corefile of the cluster's DNS server.

use std::slice;

use super::writer::Writer;
use crate::settings::zones::ExternalZone;
use crate::settings::{Common, CoreDns};

const REVERSE_ZONES: &str = "in-addr.arpa ip6.arpa";

pub fn write(writer: &mut Writer, common: &Common, coredns: &CoreDns) {
    for zone in &coredns.external_zones {
        writer.block("", &zone.zones, |writer| external(writer, common, coredns, zone));
    }
    writer.block(".:53", &[], |writer| root(writer, common, coredns));
}

fn external(writer: &mut Writer, common: &Common, coredns: &CoreDns, zone: &ExternalZone) {
    writer.line("log");
    writer.block("errors", &[], |writer| writer.fragments(&coredns.error_options));
    writer.fragments(&zone.rewrites);
    writer.words("forward .", &zone.nameservers);
    writer.line("loadbalance");
    writer.fragments(zone.cache.as_slice());
    if !writer.keeps(zone.cache.as_slice(), "cache") {
        writer.line("cache 5");
    }
    writer.line("reload");
    writer.hosts(common);
}

fn root(writer: &mut Writer, common: &Common, coredns: &CoreDns) {
    writer.fragments(&coredns.hook);
    writer.block("errors", &[], |writer| writer.fragments(&coredns.error_options));
    writer.block("health", &[], |writer| writer.line("lameduck 5s"));
    writer.fragments(&coredns.rewrites);
    for old in &common.old_domains {
        writer.words("rewrite name suffix", &[old.clone(), common.domain.clone(), "answer auto".into()]);
    }
    writer.line("ready");
    kubernetes(writer, common, coredns);
    writer.line("prometheus :9153");
    writer.block("forward .", &common.upstreams, |writer| {
        writer.line("prefer_udp");
        writer.line("max_concurrent 1000");
        writer.fragments(common.forward_options.as_deref().unwrap_or_default());
    });
    if let Some(zone) = &coredns.k8s_external_zone {
        writer.words("k8s_external", slice::from_ref(zone));
    }
    if !writer.keeps(&coredns.hook, "cache") {
        writer.fragments(&coredns.cache);
    }
    for directive in ["loop", "reload", "loadbalance"] {
        writer.line(directive);
    }
    writer.hosts(common);
}

fn kubernetes(writer: &mut Writer, common: &Common, coredns: &CoreDns) {
    let mut zones = vec![common.domain.clone()];
    zones.extend(coredns.extra_domains.clone());
    zones.extend(coredns.reverse_lookups.then(|| REVERSE_ZONES.into()));
    writer.block("kubernetes", &zones, |writer| {
        writer.line("pods insecure");
        if coredns.endpoint_pod_names {
            writer.line("endpoint_pod_names");
        }
        if coredns.reverse_lookups {
            writer.words("fallthrough", &[REVERSE_ZONES.into()]);
        }
        writer.fragments(&coredns.kubernetes_options);
    });
}
