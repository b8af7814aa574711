//! DNS messages as bytes: a scanned query and a flat answer. No I/O.
//!
//! A [`Query`] and an [`Answer`] are both made to be reused, so that serving from them allocates nothing.

mod answer;
mod edns;
mod header;
mod name;
mod query;
mod reader;
mod record;

pub use answer::{Answer, Outcome, Sections};
pub use domain::base::iana::{Class, Rtype};
pub use edns::{Edns, OPT_LEN, OptionCode, Options};
pub use header::{Flag, Flags, HEADER_LEN, Rcode};
pub use name::{BadName, Name};
pub use query::{Query, Question, Rejection};
pub use reader::Malformed;
pub use record::{Record, RecordRef, Section};

/// The longest message that the length prefix of TCP can announce.
pub const MAX_MESSAGE: usize = 65_535;

/// The longest datagram that every client takes (RFC 1035, section 2.3.4).
pub const MIN_DATAGRAM: usize = 512;

/// Splits the first whole message off a TCP stream's bytes, and returns it with the rest.
pub fn split_frame(stream: &[u8]) -> Option<(&[u8], &[u8])> {
    let (length, rest) = stream.split_first_chunk()?;
    rest.split_at_checked(u16::from_be_bytes(*length).into())
}

/// Appends what `write` appends, behind the length prefix that TCP needs.
pub fn write_frame(out: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>)) {
    let start = out.len();
    out.extend_from_slice(&[0, 0]);
    write(out);
    let length = out.len() - start - 2;
    header::set_u16(out, start, length as u16);
}
