//! Domain names in canonical form.

use std::borrow::Borrow;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::net::IpAddr;
use std::str::FromStr;

use smallvec::SmallVec;

pub(crate) const MAX_NAME: usize = 255;
const MAX_LABEL: usize = 63;

/// An absolute name as wire bytes: uncompressed, in lower case, ending with the root label.
///
/// It hashes and compares as those bytes do, so a map of names can be searched with [`Name::suffixes`].
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Name(
    // Room for a service name behind a search domain; longer ones go to the heap.
    pub(crate) SmallVec<[u8; 72]>,
);

/// Why text or labels make no name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BadName {
    #[error("a label is empty")]
    EmptyLabel,
    #[error("a label is longer than 63 bytes")]
    LongLabel,
    #[error("it is longer than 255 bytes")]
    LongName,
    #[error("a backslash is followed by neither a character nor three digits up to 255")]
    BadEscape,
}

impl Name {
    pub fn root() -> Name {
        Name(SmallVec::from_slice(&[0]))
    }

    /// Joins raw labels, the leftmost first, in front of `parent`.
    pub fn under<L: AsRef<[u8]>>(labels: impl IntoIterator<Item = L>, parent: &Name) -> Result<Name, BadName> {
        let mut wire = SmallVec::new();
        for label in labels {
            match label.as_ref().len() {
                0 => return Err(BadName::EmptyLabel),
                length if length > MAX_LABEL => return Err(BadName::LongLabel),
                length if wire.len() + 1 + length + parent.0.len() > MAX_NAME => return Err(BadName::LongName),
                length => wire.push(length as u8),
            }
            wire.extend_from_slice(label.as_ref());
        }
        wire.make_ascii_lowercase();
        wire.extend_from_slice(&parent.0);
        Ok(Name(wire))
    }

    /// Reads an uncompressed name from the front of `bytes`, such as a record's data.
    pub fn from_wire(bytes: &[u8]) -> Option<Name> {
        let mut name = Name::root();
        name.assign(&bytes[..crate::reader::plain_name_len(bytes).ok()?]);
        Some(name)
    }

    /// Takes checked wire bytes in any letter case. No length byte is a letter, so all can be folded at once.
    #[inline]
    pub(crate) fn assign(&mut self, wire: &[u8]) {
        self.0.clear();
        self.0.extend_from_slice(wire);
        self.0.make_ascii_lowercase();
    }

    /// The name under `in-addr.arpa` or `ip6.arpa` that stands for an address.
    pub fn reverse(address: IpAddr) -> Name {
        let text = match address {
            IpAddr::V4(v4) => format!("{}.in-addr.arpa", std::net::Ipv4Addr::from_bits(v4.to_bits().swap_bytes())),
            IpAddr::V6(v6) => {
                format!("{:032x}", v6.to_bits()).chars().rev().flat_map(|c| [c, '.']).collect::<String>() + "ip6.arpa"
            }
        };
        text.parse().expect("digits and dots make a name")
    }

    /// The address that a whole reverse name stands for.
    pub fn reverse_address(&self) -> Option<IpAddr> {
        if let Some(digits) = self.0.strip_suffix(b"\x03ip6\x04arpa\0").filter(|digits| digits.len() == 64) {
            let nibble = |pair: &[u8]| char::from(pair[1]).to_digit(16).filter(|_| pair[0] == 1);
            let bits = digits.rchunks(2).try_fold(0, |bits, pair| Some(bits << 4 | u128::from(nibble(pair)?)))?;
            return Some(IpAddr::V6(bits.into()));
        }
        let mut labels = self.labels();
        let mut octets = [0; 4];
        for octet in octets.iter_mut().rev() {
            let label = labels.next().filter(|label| matches!(label, [b'1'..=b'9', ..] | [b'0']))?;
            *octet = str::from_utf8(label).ok()?.parse().ok()?;
        }
        labels.eq([b"in-addr".as_slice(), b"arpa"]).then(|| octets.into())
    }

    #[inline]
    pub fn as_wire(&self) -> &[u8] {
        &self.0
    }

    pub fn is_root(&self) -> bool {
        self.0.len() == 1
    }

    /// The wire bytes of this name and of each ancestor, down to the root.
    #[inline]
    pub fn suffixes(&self) -> impl Iterator<Item = &[u8]> + Clone {
        suffixes(&self.0)
    }

    /// The labels from left to right, without the root.
    #[inline]
    pub fn labels(&self) -> impl Iterator<Item = &[u8]> + Clone {
        self.suffixes().map(|suffix| &suffix[1..=usize::from(suffix[0])]).take_while(|label| !label.is_empty())
    }

    /// The labels in front of `zone`, or `None` if this name is not within it.
    pub fn labels_under(&self, zone: &Name) -> Option<impl Iterator<Item = &[u8]> + Clone + use<'_>> {
        let depth = self.suffixes().position(|suffix| suffix == zone.as_wire())?;
        Some(self.labels().take(depth))
    }

    pub fn parent(&self) -> Option<Name> {
        self.suffixes().nth(1).map(|suffix| Name(SmallVec::from_slice(suffix)))
    }

    /// Whether this name is `zone` or lies below it.
    #[inline]
    pub fn is_within(&self, zone: &Name) -> bool {
        zone.is_root() || self.suffixes().find(|suffix| suffix.len() <= zone.0.len()) == Some(zone.as_wire())
    }

    /// Appends the name as zone files write it, with its final dot. All of it is printable ASCII.
    pub fn write_text(&self, out: &mut String) {
        for label in self.labels() {
            for &byte in label {
                match byte {
                    b'.' | b' ' | b'\'' | b'@' | b';' | b'(' | b')' | b'"' | b'\\' => out.extend(['\\', byte.into()]),
                    b'!'..=b'~' => out.push(byte.into()),
                    _ => {
                        out.extend([b'\\', b'0' + byte / 100, b'0' + byte / 10 % 10, b'0' + byte % 10].map(char::from))
                    }
                }
            }
            out.push('.');
        }
        if self.is_root() {
            out.push('.');
        }
    }
}

/// `wire` must begin with a checked, uncompressed name.
#[inline]
pub(crate) fn suffixes(wire: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
    std::iter::successors(Some(wire), |suffix| (suffix[0] != 0).then(|| &suffix[usize::from(suffix[0]) + 1..]))
}

impl FromStr for Name {
    type Err = BadName;

    /// Reads a name as zone files write it. The final dot is optional.
    fn from_str(text: &str) -> Result<Name, BadName> {
        if text == "." {
            return Ok(Name::root());
        }
        if !text.contains('\\') {
            return Name::under(text.strip_suffix('.').unwrap_or(text).split('.'), &Name::root());
        }
        let mut labels = vec![Vec::new()];
        let mut rest = text.as_bytes();
        while !rest.is_empty() {
            let byte;
            (byte, rest) = match rest {
                [b'\\', a @ b'0'..=b'9', b @ b'0'..=b'9', c @ b'0'..=b'9', rest @ ..] => {
                    let value = [a, b, c].iter().fold(0, |value, &digit| value * 10 + u16::from(digit - b'0'));
                    (Some(u8::try_from(value).map_err(|_| BadName::BadEscape)?), rest)
                }
                [b'\\', byte, rest @ ..] => (Some(*byte), rest),
                [b'\\'] | [] => return Err(BadName::BadEscape),
                [b'.', rest @ ..] => (None, rest),
                [byte, rest @ ..] => (Some(*byte), rest),
            };
            match (byte, labels.last_mut()) {
                (Some(byte), Some(label)) => label.push(byte),
                _ if rest.is_empty() => {}
                _ => labels.push(Vec::new()),
            }
        }
        Name::under(labels, &Name::root())
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = String::with_capacity(self.0.len());
        self.write_text(&mut text);
        f.pad(&text)
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

// The derived version would copy byte by byte.
impl Clone for Name {
    #[inline]
    fn clone(&self) -> Name {
        Name(SmallVec::from_slice(&self.0))
    }

    #[inline]
    fn clone_from(&mut self, source: &Name) {
        self.0.clear();
        self.0.extend_from_slice(&source.0);
    }
}

impl Default for Name {
    fn default() -> Name {
        Name::root()
    }
}

impl Hash for Name {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.as_wire().hash(state);
    }
}

impl Borrow<[u8]> for Name {
    #[inline]
    fn borrow(&self) -> &[u8] {
        &self.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn name(text: &str) -> Name {
        text.parse().unwrap()
    }

    #[test]
    fn text_round_trips_in_lower_case_with_escapes() {
        assert_eq!(name("WWW.Example.org").to_string(), "www.example.org.");
        assert_eq!(name(r"a\.b.x\000y.").as_wire(), b"\x03a.b\x03x\0y\0");
        assert_eq!(name(r"a\.b.x\027y\.").to_string(), r"a\.b.x\027y\..");
        assert_eq!(name("."), Name::root());
    }

    #[test]
    fn bad_text_is_refused_with_its_reason() {
        assert_eq!("a..b".parse::<Name>(), Err(BadName::EmptyLabel));
        assert_eq!("".parse::<Name>(), Err(BadName::EmptyLabel));
        assert_eq!("a".repeat(64).parse::<Name>(), Err(BadName::LongLabel));
        assert_eq!("a.".repeat(128).parse::<Name>(), Err(BadName::LongName));
        assert_eq!(name(&"a.".repeat(127)).as_wire().len(), 255);
        assert_eq!(r"a\256".parse::<Name>(), Err(BadName::BadEscape));
    }

    #[test]
    fn zones_match_whole_labels_only() {
        assert!(name("www.example.org").is_within(&name("example.org")));
        assert!(name("example.org").is_within(&name("example.org")));
        assert!(!name("badexample.org").is_within(&name("example.org")));
        assert!(!name(r"a\003org").is_within(&name("org")));
        assert!(name("a.b.org").labels_under(&name("org")).unwrap().eq([b"a", b"b"]));
    }

    #[test]
    fn reverse_names_stand_for_their_addresses() {
        assert_eq!(Name::reverse([10, 0, 2, 30].into()), name("30.2.0.10.in-addr.arpa"));
        for address in ["10.0.2.30", "2001:db8::a1"].map(|text| text.parse().unwrap()) {
            assert_eq!(Name::reverse(address).reverse_address(), Some(address));
        }
        for partial in ["2.0.10.in-addr.arpa", "01.2.0.10.in-addr.arpa", "256.2.0.10.in-addr.arpa", "1.ip6.arpa"] {
            assert_eq!(name(partial).reverse_address(), None);
        }
    }
}
