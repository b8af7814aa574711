//! Names under `in-addr.arpa` and `ip6.arpa`.

use std::iter::repeat_n;
use std::net::IpAddr;
use std::ops::RangeInclusive;

use doorstep_wire::Name;

use super::authority::Found;
use super::records::Records;

const V4: &[u8] = b"\x07in-addr\x04arpa\0";
const V6: &[u8] = b"\x03ip6\x04arpa\0";

/// A network with more hidden addresses than this is said to exist, so that no query scans a whole cluster.
const MAX_HIDDEN: usize = 256;

pub fn is_reverse(name: &Name) -> bool {
    name.suffixes().any(|suffix| suffix == V4 || suffix == V6)
}

/// `names` gives a name for each object with an address in a range, or `None` for an object that is hidden.
pub fn find<I: Iterator<Item = Option<Name>>>(
    records: &mut Records<'_>,
    names: impl Fn(RangeInclusive<IpAddr>) -> I,
) -> Found {
    Found::exists_if(match records.owner.reverse_address() {
        Some(address) => records.reverse(names(address..=address).flatten()),
        None => network(records.owner)
            .is_some_and(|range| names(range).enumerate().any(|(seen, name)| name.is_some() || seen >= MAX_HIDDEN)),
    })
}

/// The addresses whose reverse names lie below `name`.
fn network(name: &Name) -> Option<RangeInclusive<IpAddr>> {
    let (labels, highest) = if name.as_wire().ends_with(V4) { (4 + 2usize, "255") } else { (32 + 2, "f") };
    let missing = labels.checked_sub(name.labels().count())?;
    let filled = |digit| Name::under(repeat_n(digit, missing), name).ok()?.reverse_address();
    Some(filled("0")?..=filled(highest)?)
}
