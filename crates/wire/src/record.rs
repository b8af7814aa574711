//! Resource records: borrowed from a message, or owned and uncompressed.

use std::net::IpAddr;
use std::ops::Range;

use smallvec::SmallVec;

use crate::header::{HEADER_LEN, get_u16};
use crate::reader::{self, Malformed};
use crate::{Class, Name, Rtype};

/// Type, class, TTL and data length follow a record's name.
pub(crate) const FIXED_LEN: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Section {
    Answer,
    Authority,
    Additional,
}

impl Section {
    pub const ALL: [Section; 3] = [Section::Answer, Section::Authority, Section::Additional];

    /// Where the header counts this section's records.
    pub(crate) fn count_at(self) -> usize {
        6 + 2 * self as usize
    }
}

/// A record that stands alone: no name in its data is compressed.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Record {
    pub name: Name,
    pub rtype: Rtype,
    pub class: Class,
    pub ttl: u32,
    pub data: SmallVec<[u8; 80]>,
}

impl Record {
    /// A record of class IN.
    pub fn new(name: Name, rtype: Rtype, ttl: u32, data: &[u8]) -> Record {
        Record { name, rtype, class: Class::IN, ttl, data: SmallVec::from_slice(data) }
    }

    /// An A or AAAA record.
    pub fn address(name: Name, ttl: u32, address: IpAddr) -> Record {
        match address {
            IpAddr::V4(v4) => Record::new(name, Rtype::A, ttl, &v4.octets()),
            IpAddr::V6(v6) => Record::new(name, Rtype::AAAA, ttl, &v6.octets()),
        }
    }

    /// `timers` are serial, refresh, retry, expire and minimum.
    pub fn soa(zone: Name, ttl: u32, server: &Name, mailbox: &Name, timers: [u32; 5]) -> Record {
        let mut record = Record::new(zone, Rtype::SOA, ttl, server.as_wire());
        record.data.extend_from_slice(mailbox.as_wire());
        record.data.extend_from_slice(timers.map(u32::to_be_bytes).as_flattened());
        record
    }

    pub fn srv(name: Name, ttl: u32, priority: u16, weight: u16, port: u16, target: &Name) -> Record {
        let mut record =
            Record::new(name, Rtype::SRV, ttl, [priority, weight, port].map(u16::to_be_bytes).as_flattened());
        record.data.extend_from_slice(target.as_wire());
        record
    }

    /// Text of over 255 bytes becomes several strings.
    pub fn txt(name: Name, ttl: u32, text: &[u8]) -> Record {
        let mut record = Record::new(name, Rtype::TXT, ttl, if text.is_empty() { &[0] } else { &[] });
        for string in text.chunks(255) {
            record.data.push(string.len() as u8);
            record.data.extend_from_slice(string);
        }
        record
    }

    /// The first name in the data, as of CNAME, NS, PTR, MX, SRV, DNAME, NAPTR and SOA.
    pub fn target(&self) -> Option<Name> {
        Name::from_wire(self.data.get(Layout::of(self.rtype, &self.data)?.prefix..)?)
    }

    /// Replaces what [`Record::target`] returns.
    pub fn set_target(&mut self, target: &Name) {
        if let (Some(layout), Some(old)) = (Layout::of(self.rtype, &self.data), self.target()) {
            self.data.drain(layout.prefix..layout.prefix + old.as_wire().len());
            self.data.insert_from_slice(layout.prefix, target.as_wire());
        }
    }
}

/// Where the data of a type holds names that a sender may have compressed (RFC 3597, section 4).
pub(crate) struct Layout {
    pub prefix: usize,
    pub names: usize,
    /// Only the types of RFC 1035 may be sent compressed.
    pub compressible: bool,
}

impl Layout {
    #[inline]
    pub fn of(rtype: Rtype, data: &[u8]) -> Option<Layout> {
        let (prefix, names, compressible) = match rtype {
            Rtype::NS | Rtype::MD | Rtype::MF | Rtype::CNAME => (0, 1, true),
            Rtype::MB | Rtype::MG | Rtype::MR | Rtype::PTR => (0, 1, true),
            Rtype::SOA | Rtype::MINFO => (0, 2, true),
            Rtype::MX => (2, 1, true),
            Rtype::DNAME | Rtype::NXT => (0, 1, false),
            Rtype::RP => (0, 2, false),
            Rtype::AFSDB | Rtype::RT | Rtype::KX => (2, 1, false),
            Rtype::PX => (2, 2, false),
            Rtype::SRV => (6, 1, false),
            Rtype::SIG => (18, 1, false),
            // Two numbers and three strings come first.
            Rtype::NAPTR => ((0..3).fold(4, |at, _| at + 1 + data.get(at).map_or(0, |&n| usize::from(n))), 1, false),
            _ => return None,
        };
        Some(Layout { prefix, names, compressible })
    }
}

/// A record inside a message.
#[derive(Clone, Copy, Debug)]
pub struct RecordRef<'a> {
    message: &'a [u8],
    pub section: Section,
    pub(crate) start: usize,
    fixed: usize,
    pub(crate) end: usize,
}

impl<'a> RecordRef<'a> {
    #[inline]
    pub(crate) fn at(message: &'a [u8], section: Section, start: usize) -> Result<Self, Malformed> {
        let fixed = reader::skip_name(message, start)?;
        let fields = message.get(fixed..fixed + FIXED_LEN).ok_or(Malformed)?;
        let end = fixed + FIXED_LEN + usize::from(get_u16(fields, 8));
        if end <= message.len() { Ok(RecordRef { message, section, start, fixed, end }) } else { Err(Malformed) }
    }

    pub fn name(&self) -> Name {
        reader::read_name(self.message, self.start).unwrap_or_default()
    }

    #[inline]
    pub fn rtype(&self) -> Rtype {
        get_u16(self.message, self.fixed).into()
    }

    #[inline]
    pub fn class(&self) -> Class {
        get_u16(self.message, self.fixed + 2).into()
    }

    #[inline]
    pub fn ttl(&self) -> u32 {
        u32::from(get_u16(self.message, self.fixed + 4)) << 16 | u32::from(get_u16(self.message, self.fixed + 6))
    }

    #[inline]
    pub(crate) fn ttl_range(&self) -> Range<usize> {
        self.fixed + 4..self.fixed + 8
    }

    /// The data as sent. Names in it may be compressed: see [`RecordRef::target`] and [`RecordRef::to_record`].
    #[inline]
    pub fn data(&self) -> &'a [u8] {
        &self.message[self.fixed + FIXED_LEN..self.end]
    }

    /// Whether both have the same section, name, type and class.
    #[inline]
    pub(crate) fn is_in_set_of(&self, other: &RecordRef<'_>) -> bool {
        (self.section, self.rtype(), self.class()) == (other.section, other.rtype(), other.class())
            && (self.message[self.start..self.fixed] == other.message[other.start..other.fixed]
                || self.name() == other.name())
    }

    /// The address of an A or AAAA record.
    pub fn address(&self) -> Option<IpAddr> {
        match self.rtype() {
            Rtype::A => <[u8; 4]>::try_from(self.data()).ok().map(IpAddr::from),
            Rtype::AAAA => <[u8; 16]>::try_from(self.data()).ok().map(IpAddr::from),
            _ => None,
        }
    }

    /// As [`Record::target`].
    pub fn target(&self) -> Option<Name> {
        reader::read_name(self.message, self.fixed + FIXED_LEN + Layout::of(self.rtype(), self.data())?.prefix).ok()
    }

    /// The part of a record's data that says where it leads, as printable text.
    pub fn data_in_brief(&self) -> String {
        match (self.address(), self.target(), self.data()) {
            (Some(address), ..) => address.to_string(),
            (_, Some(target), _) => target.to_string(),
            (.., [length, text @ ..]) if self.rtype() == Rtype::TXT && usize::from(*length) == text.len() => {
                format!("\"{}\"", text.escape_ascii())
            }
            (.., data) => format!("({} bytes)", data.len()),
        }
    }

    /// `None` if a name in the record cannot be read.
    pub fn to_record(&self) -> Option<Record> {
        let mut data = SmallVec::new();
        self.expand_data(|part| data.extend_from_slice(part)).ok()?;
        let name = reader::read_name(self.message, self.start).ok()?;
        Some(Record { name, rtype: self.rtype(), class: self.class(), ttl: self.ttl(), data })
    }

    /// How many bytes longer the record would be with its names written out.
    #[inline]
    pub(crate) fn compression_gain(&self) -> usize {
        let mut length = FIXED_LEN;
        let _ = reader::walk_name(self.message, self.start, |part| length += part.len());
        let _ = self.expand_data(|part| length += part.len());
        length.saturating_sub(self.end - self.start)
    }

    /// Checks all that clients and plugins rely on.
    #[inline]
    pub(crate) fn check(&self) -> Result<(), Malformed> {
        // Most records point at the question, which is checked already.
        if get_u16(self.message, self.start) != reader::POINTER | HEADER_LEN as u16 {
            reader::walk_name(self.message, self.start, |_| {})?;
        }
        if matches!(self.rtype(), Rtype::A | Rtype::AAAA) && self.class() == Class::IN && self.address().is_none() {
            return Err(Malformed);
        }
        self.expand_data(|_| {})
    }

    #[inline]
    fn expand_data(&self, mut visit: impl FnMut(&[u8])) -> Result<(), Malformed> {
        let mut at = self.fixed + FIXED_LEN;
        if let Some(layout) = Layout::of(self.rtype(), self.data()) {
            visit(self.data().get(..layout.prefix).ok_or(Malformed)?);
            at += layout.prefix;
            for _ in 0..layout.names {
                at = reader::walk_name(&self.message[..self.end], at, &mut visit)?;
            }
        }
        visit(&self.message[at..self.end]);
        Ok(())
    }
}

/// Walks the records that a message's header announces. It keeps no borrow, so the message can be patched meanwhile.
#[derive(Clone)]
pub(crate) struct Cursor {
    pub at: usize,
    left: [u16; 3],
}

impl Cursor {
    #[inline]
    pub fn new(message: &[u8], question_end: usize) -> Cursor {
        Cursor { at: question_end, left: Section::ALL.map(|section| get_u16(message, section.count_at())) }
    }

    #[inline]
    pub fn next<'a>(&mut self, message: &'a [u8]) -> Result<Option<RecordRef<'a>>, Malformed> {
        let Some(index) = self.left.iter().position(|&left| left > 0) else { return Ok(None) };
        let record = RecordRef::at(message, Section::ALL[index], self.at)?;
        self.left[index] -= 1;
        self.at = record.end;
        Ok(Some(record))
    }
}
