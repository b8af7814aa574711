//! External zones, and which zone holds which name.

use std::collections::HashMap;

use doorstep_corefile::Diagnostic;

use super::field::{Field, Written};
use super::hook::{self, Fragment};
use super::reader::Reader;
use crate::data::Kind;

pub struct ExternalZone {
    pub zones: Vec<Written>,
    pub nameservers: Vec<Written>,
    pub cache: Option<Fragment>,
    pub rewrites: Vec<Fragment>,
}

impl ExternalZone {
    /// `others` are the zones of the Corefile's other blocks.
    pub fn read(reader: &mut Reader, variable: &'static str, others: &[Written]) -> Vec<ExternalZone> {
        let mut warnings = std::cell::RefCell::new(Vec::new());
        let list = |field: &Field| field.list(|zone| ExternalZone::one(zone, &mut warnings.borrow_mut()));
        let external = reader.optional(variable, list).unwrap_or_default();
        reader.diagnostics.append(warnings.get_mut());

        let mut seen = HashMap::new();
        for key in others.iter().chain(external.iter().flat_map(|block| &block.zones)) {
            for word in key.value.split([' ', ',']).filter(|word| !word.is_empty()) {
                let Some(earlier) = seen.insert(zone_and_port(word), &key.origin) else { continue };
                let fault = key.origin.or(earlier).error(format!("the zone `{word}` has a block already"));
                reader.refuse(fault.help(match earlier.variable {
                    "" => "remove it; upstream_dns_servers and the hooks change Kubespray's own blocks".into(),
                    variable => format!("remove it here or from {variable}"),
                }));
            }
        }
        external
    }

    fn one(field: &Field, warnings: &mut Vec<Diagnostic>) -> Result<ExternalZone, Diagnostic> {
        const KEYS: [&str; 4] = ["zones", "nameservers", "cache", "rewrite"];
        let mut zone = ExternalZone { zones: vec![], nameservers: vec![], cache: None, rewrites: vec![] };
        for (key, value) in field.entries()?.iter().filter(|(_, value)| !matches!(value.node.kind, Kind::Null)) {
            match key.text()?.as_str() {
                "zones" => zone.zones = value.list(Field::words)?,
                "nameservers" => zone.nameservers = value.list(Field::words)?,
                "cache" if value.text()?.trim() == "0" => {
                    let fault =
                        value.node.span.error("no DNS server starts with `cache 0`, though Kubespray's sample has it");
                    return Err(fault.help("write 1, the shortest time"));
                }
                "cache" => zone.cache = Some(hook::arguments_of("cache", value)?),
                "rewrite" => zone.rewrites = value.list(|rule| hook::arguments_of("rewrite", rule))?,
                other => warnings.push(key.origin().warning(format!("nothing reads `{other}`")).suggest(other, KEYS)),
            }
        }
        if zone.zones.is_empty() || zone.nameservers.is_empty() {
            return Err(field.node.span.error("this entry needs a list of `zones` and a list of `nameservers`"));
        }
        Ok(zone)
    }

    /// Its zones on port 53, as [`canonical`] gives them.
    pub fn names(&self) -> impl Iterator<Item = String> {
        let words = self.zones.iter().flat_map(|key| key.value.split([' ', ','])).filter(|word| !word.is_empty());
        words.map(zone_and_port).filter(|(_, port)| *port == 53).map(|(zone, _)| zone)
    }
}

fn zone_and_port(key: &str) -> (String, u16) {
    let key = key.trim_start_matches("dns://");
    let with_port = key.rsplit_once(':').and_then(|(zone, port)| Some((zone, port.parse().ok()?)));
    let (zone, port) = with_port.unwrap_or((key, 53));
    (canonical(zone), port)
}

/// In lower case, with no dot at either end. The root is empty.
pub fn canonical(name: &str) -> String {
    name.trim_matches('.').to_lowercase()
}

/// Both must be [`canonical`].
pub fn is_within(name: &str, zone: &str) -> bool {
    zone.is_empty() || name.strip_suffix(zone).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
}
