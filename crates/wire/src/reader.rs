//! Checked reading of names from bytes that anyone may have written (RFC 9267).

use crate::header::HEADER_LEN;
use crate::name::{MAX_NAME, Name};

/// The bytes are no DNS message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("malformed DNS message")]
pub struct Malformed;

pub(crate) const POINTER: u16 = 0xc000;

/// A name has at most 127 labels, so no sender needs more pointers. This bounds the work per name.
const MAX_POINTERS: usize = 127;

/// The length of the uncompressed name at the front of `bytes`.
#[inline]
pub(crate) fn plain_name_len(bytes: &[u8]) -> Result<usize, Malformed> {
    let mut at = 0;
    while at < MAX_NAME {
        match bytes.get(at) {
            Some(0) => return Ok(at + 1),
            Some(&length @ 1..=63) => at += usize::from(length) + 1,
            _ => break,
        }
    }
    Err(Malformed)
}

/// Where the name at `at` ends, without following its pointer.
#[inline]
pub(crate) fn skip_name(message: &[u8], mut at: usize) -> Result<usize, Malformed> {
    loop {
        match message.get(at) {
            Some(0) => return Ok(at + 1),
            Some(&length @ 1..=63) => at += usize::from(length) + 1,
            Some(0xc0..) => return Ok(at + 2),
            _ => return Err(Malformed),
        }
    }
}

/// Gives `visit` each label of the name at `at`, with its length byte and with the root, and returns where it ends.
#[inline]
pub(crate) fn walk_name(message: &[u8], mut at: usize, mut visit: impl FnMut(&[u8])) -> Result<usize, Malformed> {
    let (mut end, mut run_start, mut total, mut pointers) = (None, at, 0, 0);
    loop {
        match *message.get(at..).ok_or(Malformed)? {
            [length @ 0..=63, ..] => {
                let label = message.get(at..=at + usize::from(length)).ok_or(Malformed)?;
                (at, total) = (at + label.len(), total + label.len());
                if total > MAX_NAME {
                    return Err(Malformed);
                }
                visit(label);
                if length == 0 {
                    return Ok(end.unwrap_or(at));
                }
            }
            [high @ 0xc0..=0xff, low, ..] => {
                let target = usize::from(u16::from_be_bytes([high, low]) & !POINTER);
                pointers += 1;
                if !(HEADER_LEN..run_start).contains(&target) || pointers > MAX_POINTERS {
                    return Err(Malformed);
                }
                end.get_or_insert(at + 2);
                (at, run_start) = (target, target);
            }
            _ => return Err(Malformed),
        }
    }
}

pub(crate) fn read_name(message: &[u8], at: usize) -> Result<Name, Malformed> {
    let mut name = Name(Default::default());
    walk_name(message, at, |label| name.0.extend_from_slice(label))?;
    name.0.make_ascii_lowercase();
    Ok(name)
}
