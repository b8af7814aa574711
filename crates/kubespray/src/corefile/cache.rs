//! The Corefile of a node cache.

use std::slice;

use super::aaaa::Suppression;
use super::writer::Writer;
use super::{Corefile, Program};
use crate::settings::zones::ExternalZone;
use crate::settings::{Cache, Common, Fragment, Ports, Settings, Written};

pub fn write(writer: &mut Writer, settings: &Settings, cache: &Cache, ports: &Ports, program: Program) {
    let blocks = Blocks { common: &settings.common, cache, ports, aaaa: Suppression::new(settings, cache, program) };
    for zone in &cache.external_zones {
        blocks.external(writer, zone);
    }
    blocks.cluster(writer);
    blocks.reverse(writer, "in-addr.arpa:53");
    blocks.reverse(writer, "ip6.arpa:53");
    if !blocks.aaaa.extra_zones.is_empty() {
        blocks.outside(writer, &blocks.aaaa.extra_zones, true);
    }
    blocks.outside(writer, &[".:53".into()], false);
}

struct Blocks<'a> {
    common: &'a Common,
    cache: &'a Cache,
    ports: &'a Ports,
    aaaa: Suppression<'a>,
}

impl Blocks<'_> {
    fn external(&self, writer: &mut Writer, zone: &ExternalZone) {
        let searched = zone.names().any(|name| self.aaaa.is_searched(&name));
        self.block(writer, &zone.zones, searched, &zone.rewrites, |writer| {
            writer.line("errors");
            writer.fragments(zone.cache.as_slice());
            if !writer.keeps(zone.cache.as_slice(), "cache") {
                writer.line("cache 30");
            }
            writer.line("reload");
            writer.fragments(&zone.rewrites);
            self.listen(writer);
            writer.words("forward .", &zone.nameservers);
            self.metrics(writer);
            writer.line("log");
            writer.hosts(self.common);
        });
    }

    fn cluster(&self, writer: &mut Writer) {
        let mut zones: Vec<Written> = self.common.cluster_zones().cloned().collect();
        zones.last_mut().into_iter().for_each(|last| last.value.push_str(":53"));
        self.block(writer, &zones, true, &self.cache.cluster_hook, |writer| {
            self.open(writer, &self.cache.cluster_hook, |writer| {
                writer.block("cache", &[], |writer| {
                    writer.line("success 9984 30");
                    writer.line("denial 9984 5");
                });
            });
            self.forward_to_cluster(writer);
            let (host, port) = (&self.cache.address.value, &self.ports.health);
            let host = if host.contains(':') { format!("[{host}]") } else { host.clone() };
            writer.words("health", &[port.with(format!("{host}:{}", port.value))]);
            writer.hosts(self.common);
        });
    }

    fn reverse(&self, writer: &mut Writer, zone: &str) {
        self.block(writer, &[zone.into()], false, &[], |writer| {
            self.open(writer, &[], |writer| writer.line("cache 30"));
            self.forward_to_cluster(writer);
        });
    }

    fn outside(&self, writer: &mut Writer, zones: &[Written], searched: bool) {
        self.block(writer, zones, searched, &self.cache.root_hook, |writer| {
            self.open(writer, &self.cache.root_hook, |writer| writer.line("cache 30"));
            match &self.common.forward_options {
                Some(options) => writer.block("forward .", &self.cache.upstreams, |writer| writer.fragments(options)),
                None => writer.words("forward .", &self.cache.upstreams),
            }
            self.metrics(writer);
            writer.hosts(self.common);
        });
    }

    /// `users` are the user's directives that `body` writes.
    fn block(
        &self,
        writer: &mut Writer,
        zones: &[Written],
        searched: bool,
        users: &[Fragment],
        body: impl FnOnce(&mut Writer),
    ) {
        let has_rewrites = writer.keeps(users, "rewrite") || writer.keeps(users, "import");
        writer.block("", zones, |writer| self.aaaa.around(writer, searched, has_rewrites, body));
    }

    /// All that comes before `forward`.
    fn open(&self, writer: &mut Writer, hook: &[Fragment], own_cache: impl FnOnce(&mut Writer)) {
        writer.fragments(hook);
        writer.line("errors");
        if !writer.keeps(hook, "cache") {
            own_cache(writer);
        }
        writer.line("reload");
        self.listen(writer);
    }

    fn listen(&self, writer: &mut Writer) {
        writer.line("loop");
        writer.words("bind", slice::from_ref(&self.cache.address));
    }

    fn forward_to_cluster(&self, writer: &mut Writer) {
        writer.block("forward .", &self.cache.cluster_targets, |writer| writer.line("force_tcp"));
        self.metrics(writer);
    }

    fn metrics(&self, writer: &mut Writer) {
        let host = self.cache.metrics_on_host_address.then(|| format!("{{${}}}", Corefile::HOST_ADDRESS_VARIABLE));
        let port = &self.ports.metrics;
        writer.words("prometheus", &[port.with(format!("{}:{}", host.unwrap_or_default(), port.value))]);
    }
}
