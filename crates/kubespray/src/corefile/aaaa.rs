//! What `nodelocaldns_suppress_aaaa` adds to a block.
//!
//! node-cache has two ways to keep an AAAA query from its upstream. A template answers at once, but says that every
//! name exists, which ends some resolvers' search early. A rewrite to a type that names lack gets the true rcode, but
//! node-cache does not cache such an answer. So zones on the search path get the rewrite, and all others the template.

use super::Program;
use super::writer::Writer;
use crate::settings::zones::{canonical, is_within};
use crate::settings::{Cache, Settings, Written};

/// As old as DNS, so every server knows it; and unlike TXT, nobody publishes it.
const ABSENT_TYPE: &str = "MINFO";
const SOA: &str = r#"authority ". 30 IN SOA suppressed.invalid. nobody.invalid. 1 7200 1800 86400 30""#;

pub struct Suppression<'a> {
    switch: &'a Written<bool>,
    program: Program,
    searched: Vec<String>,
    /// Search domains that would fall to the root zone. They need a block of their own.
    pub extra_zones: Vec<Written>,
}

impl<'a> Suppression<'a> {
    pub fn new(settings: &Settings, cache: &'a Cache, program: Program) -> Suppression<'a> {
        let cluster: Vec<String> = settings.common.cluster_zones().map(|zone| canonical(&zone.value)).collect();
        let mut served: Vec<String> = cache.external_zones.iter().flat_map(|block| block.names()).collect();
        served.extend(cluster.iter().cloned().chain(["in-addr.arpa".into(), "ip6.arpa".into()]));
        let mut suppression =
            Suppression { switch: &cache.suppress_aaaa, program, searched: cluster, extra_zones: vec![] };
        let on_stock_image = cache.suppress_aaaa.value && program != Program::Doorstep;
        for domain in settings.search_domains.iter().filter(|_| on_stock_image) {
            let name = canonical(&domain.value);
            if name.is_empty() {
                continue;
            }
            if !served.iter().any(|zone| is_within(&name, zone)) {
                suppression.extra_zones.push(domain.with(format!("{name}:53")));
                served.push(name.clone());
            }
            suppression.searched.push(name);
        }
        suppression
    }

    /// Whether a search may try a name in `zone`.
    pub fn is_searched(&self, zone: &str) -> bool {
        self.searched.iter().any(|domain| is_within(zone, domain) || is_within(domain, zone))
    }

    /// Writes a block's `body` with the suppression in it.
    pub fn around(&self, writer: &mut Writer, searched: bool, has_rewrites: bool, body: impl FnOnce(&mut Writer)) {
        let line = |writer: &mut Writer, text: &str| writer.words("", &[self.switch.with(text)]);
        if !self.switch.value {
            return body(writer);
        }
        if self.program == Program::Doorstep {
            body(writer);
            line(writer, "no_aaaa");
        } else if !searched {
            body(writer);
            // The root zone, since a rewrite may have taken the name out of the block's own.
            writer.block("", &[self.switch.with("template IN AAAA .")], |writer| {
                line(writer, "rcode NOERROR");
                line(writer, SOA);
            });
        } else if has_rewrites {
            // The user's rules must still apply, and only a rule that stops puts the client's question back.
            line(writer, &format!("rewrite continue type AAAA {ABSENT_TYPE}"));
            body(writer);
            line(writer, &format!("rewrite stop type {ABSENT_TYPE} {ABSENT_TYPE}"));
        } else {
            body(writer);
            line(writer, &format!("rewrite stop type AAAA {ABSENT_TYPE}"));
        }
    }
}
