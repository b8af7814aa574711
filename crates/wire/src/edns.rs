//! The OPT record (RFC 6891).

use crate::Rcode;
use crate::reader::Malformed;
use crate::record::RecordRef;

/// The length of an OPT record without options.
pub const OPT_LEN: usize = 11;
const DNSSEC_OK: u32 = 0x8000;

/// The fixed fields of an OPT record.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Edns {
    pub udp_size: u16,
    pub dnssec_ok: bool,
}

impl Edns {
    pub(crate) fn of(opt: &RecordRef<'_>) -> Edns {
        Edns { udp_size: opt.class().to_int(), dnssec_ok: opt.ttl() & DNSSEC_OK != 0 }
    }

    #[inline]
    pub(crate) fn write(self, rcode: Rcode, options: &[u8], out: &mut Vec<u8>) {
        let ([size0, size1], [length0, length1]) = (self.udp_size.to_be_bytes(), (options.len() as u16).to_be_bytes());
        let flags = u8::from(self.dnssec_ok) << 7;
        out.extend_from_slice(&[0, 0, 41, size0, size1, (rcode.0 >> 4) as u8, 0, flags, 0, length0, length1]);
        if !options.is_empty() {
            out.extend_from_slice(options);
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct OptionCode(pub u16);

impl OptionCode {
    pub const NSID: OptionCode = OptionCode(3);
    pub const CLIENT_SUBNET: OptionCode = OptionCode(8);
    pub const COOKIE: OptionCode = OptionCode(10);
    pub const TCP_KEEPALIVE: OptionCode = OptionCode(11);
    pub const PADDING: OptionCode = OptionCode(12);
    pub const EXTENDED_ERROR: OptionCode = OptionCode(15);

    /// Whether the option concerns only the two ends of one exchange, so that a forwarder must not pass it on.
    pub fn is_hop_by_hop(self) -> bool {
        matches!(self, OptionCode::COOKIE | OptionCode::TCP_KEEPALIVE | OptionCode::PADDING)
    }
}

/// The options of an OPT record, kept as their wire bytes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Options(Vec<u8>);

impl Options {
    /// More than any real set of options, and little enough that a message always has room.
    pub const MAX_LEN: usize = 2048;

    #[inline]
    pub(crate) fn assign(&mut self, wire: &[u8]) -> Result<(), Malformed> {
        self.0.clear();
        let mut rest = wire;
        while !rest.is_empty() {
            let (code, data);
            (code, data, rest) = split_option(rest).ok_or(Malformed)?;
            if !code.is_hop_by_hop() && !self.push(code, data) {
                return Err(Malformed);
            }
        }
        Ok(())
    }

    pub fn iter(&self) -> impl Iterator<Item = (OptionCode, &[u8])> {
        std::iter::successors(split_option(&self.0), |(_, _, rest)| split_option(rest))
            .map(|(code, data, _)| (code, data))
    }

    #[inline]
    pub fn get(&self, code: OptionCode) -> Option<&[u8]> {
        self.iter().find(|(found, _)| *found == code).map(|(_, data)| data)
    }

    /// Adds an option, unless that would pass [`Options::MAX_LEN`].
    pub fn push(&mut self, code: OptionCode, data: &[u8]) -> bool {
        let fits = self.0.len() + 4 + data.len() <= Options::MAX_LEN;
        if fits {
            self.0.extend_from_slice([code.0, data.len() as u16].map(u16::to_be_bytes).as_flattened());
            self.0.extend_from_slice(data);
        }
        fits
    }

    pub fn retain(&mut self, mut keep: impl FnMut(OptionCode) -> bool) {
        let mut at = 0;
        while let Some((code, data, _)) = split_option(&self.0[at..]) {
            let end = at + 4 + data.len();
            if keep(code) {
                at = end;
            } else {
                self.0.drain(at..end);
            }
        }
    }

    #[inline]
    pub fn clear(&mut self) {
        self.0.clear();
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// How many bytes of memory it holds.
    #[inline]
    pub fn capacity(&self) -> usize {
        self.0.capacity()
    }

    #[inline]
    pub fn as_wire(&self) -> &[u8] {
        &self.0
    }
}

#[inline]
fn split_option(wire: &[u8]) -> Option<(OptionCode, &[u8], &[u8])> {
    let (&[code0, code1], rest) = wire.split_first_chunk()?;
    let (data, rest) = crate::split_frame(rest)?;
    Some((OptionCode(u16::from_be_bytes([code0, code1])), data, rest))
}
