//! Domain names in canonical form.

mod reverse;
#[cfg(test)]
mod tests;
mod text;

use std::borrow::Borrow;
use std::hash::{Hash, Hasher};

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
}

/// `wire` must begin with a checked, uncompressed name.
#[inline]
pub(crate) fn suffixes(wire: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
    std::iter::successors(Some(wire), |suffix| (suffix[0] != 0).then(|| &suffix[usize::from(suffix[0]) + 1..]))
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
