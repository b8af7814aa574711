//! Sets of zones, and how a Corefile writes them.

use std::fmt;

use ahash::AHashMap;
use doorstep_corefile::{Diagnostic, Word};
use doorstep_wire::Name;
use ipnet::IpNet;

/// The zones that a word stands for. As in CoreDNS, a scheme and a port are passed over, and a network in CIDR form
/// becomes the reverse zones that cover it exactly.
pub fn parse_zones(word: &Word) -> Result<Vec<Name>, Diagnostic> {
    let text = split_port(&word.text).0;
    if let Ok(network) = text.parse::<IpNet>() {
        return Ok(reverse_zones(network));
    }
    if text.is_empty() && !word.text.is_empty() {
        return Ok(vec![Name::root()]);
    }
    let help = "write it like `example.org`, `.` or `10.0.0.0/8`";
    Ok(vec![text.parse().map_err(|why| word.error(format!("`{text}` is no zone: {why}")).help(help))?])
}

/// Drops a scheme, and splits off what follows the last colon unless that belongs to an IPv6 network.
pub(super) fn split_port(text: &str) -> (&str, Option<&str>) {
    let text = text.split_once("://").map_or(text, |(_, rest)| rest);
    match text.rsplit_once(':') {
        Some((zone, port)) if !port.contains('/') => (zone, Some(port)),
        _ => (text, None),
    }
}

fn reverse_zones(network: IpNet) -> Vec<Name> {
    let bits_per_label = if matches!(network, IpNet::V4(_)) { 8 } else { 4 };
    let prefix = network.prefix_len().next_multiple_of(bits_per_label);
    let host_labels = usize::from((network.max_prefix_len() - prefix) / bits_per_label);
    let subnets = network.trunc().subnets(prefix).into_iter().flatten();
    subnets.filter_map(|subnet| Name::from_wire(Name::reverse(subnet.addr()).suffixes().nth(host_labels)?)).collect()
}

/// Zones in the order written. A lookup's cost does not grow with their number.
#[derive(Clone, Debug, Default)]
pub struct Zones {
    names: Vec<Name>,
    positions: AHashMap<Name, usize>,
    /// A bit for each wire length in use, which spares most lookups their hashing.
    lengths: [u64; 4],
}

impl Zones {
    /// The set that holds every name.
    pub fn all() -> Zones {
        Zones::from_iter([Name::root()])
    }

    /// Beside other zones, an empty word is passed over: it is what an optional variable leaves.
    pub fn parse(words: &[Word]) -> Result<Zones, Diagnostic> {
        let has_zone = words.iter().any(|word| !word.text.is_empty());
        let words = words.iter().filter(|word| !has_zone || !word.text.is_empty());
        Ok(words.map(parse_zones).collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect())
    }

    /// Adds a zone unless it is there, and returns its position.
    pub fn insert(&mut self, zone: Name) -> usize {
        let length = zone.as_wire().len();
        self.lengths[length / 64] |= 1 << (length % 64);
        *self.positions.entry(zone).or_insert_with_key(|zone| {
            self.names.push(zone.clone());
            self.names.len() - 1
        })
    }

    /// The positions of the zones that hold `name`, the longest zone first.
    #[inline]
    pub fn positions_of<'a>(&'a self, name: &'a Name) -> impl Iterator<Item = usize> + 'a {
        let possible =
            name.suffixes().filter(|suffix| self.lengths[suffix.len() / 64 % 4] >> (suffix.len() % 64) & 1 != 0);
        possible.filter_map(|suffix| match self.names.as_slice() {
            few @ ([_] | [_, _] | [_, _, _] | [_, _, _, _]) => few.iter().position(|zone| zone.as_wire() == suffix),
            _ => self.positions.get(suffix).copied(),
        })
    }

    /// The longest zone that holds `name`.
    #[inline]
    pub fn find(&self, name: &Name) -> Option<&Name> {
        self.positions_of(name).next().map(|position| &self.names[position])
    }

    #[inline]
    pub fn contains(&self, name: &Name) -> bool {
        let has_root = self.lengths[0] & 0b10 != 0;
        has_root || !self.is_empty() && self.find(name).is_some()
    }

    pub fn is_empty(&self) -> bool {
        self.names.is_empty()
    }

    pub fn as_slice(&self) -> &[Name] {
        &self.names
    }
}

impl FromIterator<Name> for Zones {
    fn from_iter<I: IntoIterator<Item = Name>>(names: I) -> Zones {
        let mut zones = Zones::default();
        for name in names {
            zones.insert(name);
        }
        zones
    }
}

/// With commas between, as in CoreDNS's `zones` label.
impl fmt::Display for Zones {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.names.iter().map(Name::to_string).collect::<Vec<_>>().join(","))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn zones(network: &str) -> String {
        Zones::from_iter(reverse_zones(network.parse().unwrap())).to_string()
    }

    #[test]
    fn a_network_becomes_the_reverse_zones_that_cover_it() {
        assert_eq!(zones("10.9.0.0/8"), "10.in-addr.arpa.");
        assert_eq!(zones("10.1.4.0/23"), "4.1.10.in-addr.arpa.,5.1.10.in-addr.arpa.");
        assert_eq!(zones("0.0.0.0/0"), "in-addr.arpa.");
        assert_eq!(zones("fc00::/7"), "c.f.ip6.arpa.,d.f.ip6.arpa.");
    }

    #[test]
    fn the_longest_zone_wins_among_few_and_among_many() {
        for extra in [0, 50] {
            let names =
                ["org", "example.org"].map(String::from).into_iter().chain((0..extra).map(|n| format!("z{n}.org")));
            let zones: Zones = names.map(|text| text.parse().unwrap()).collect();
            let find = |name: &str| zones.find(&name.parse().unwrap()).map(Name::to_string);
            assert_eq!(find("www.example.org").as_deref(), Some("example.org."));
            assert_eq!(find("example2.org").as_deref(), Some("org."));
            assert_eq!(find("example.net"), None);
        }
    }
}
