//! The twelve bytes that open every message (RFC 1035, section 4.1.1).

use std::fmt;
use std::str::FromStr;

/// The question follows it.
pub const HEADER_LEN: usize = 12;
pub(crate) const FLAGS_AT: usize = 2;
pub(crate) const QUESTION_COUNT_AT: usize = 4;
pub(crate) const OPCODE_MASK: u16 = 0x7800;
pub(crate) const RCODE_MASK: u16 = 0x000f;

#[inline]
pub(crate) fn get_u16(bytes: &[u8], at: usize) -> u16 {
    u16::from_be_bytes([bytes[at], bytes[at + 1]])
}

#[inline]
pub(crate) fn set_u16(bytes: &mut [u8], at: usize, value: u16) {
    bytes[at..at + 2].copy_from_slice(&value.to_be_bytes());
}

/// A header that announces `questions` and no records.
#[inline]
pub(crate) fn header(id: u16, flags: u16, questions: u8) -> [u8; HEADER_LEN] {
    let ([id0, id1], [flags0, flags1]) = (id.to_be_bytes(), flags.to_be_bytes());
    [id0, id1, flags0, flags1, 0, questions, 0, 0, 0, 0, 0, 0]
}

/// One bit of the header.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u16)]
pub enum Flag {
    Response = 0x8000,
    Authoritative = 0x0400,
    Truncated = 0x0200,
    RecursionDesired = 0x0100,
    RecursionAvailable = 0x0080,
    AuthenticData = 0x0020,
    CheckingDisabled = 0x0010,
}

impl Flag {
    /// Each flag with its usual abbreviation, in the header's order.
    pub const NAMED: [(&str, Flag); 7] = [
        ("qr", Flag::Response),
        ("aa", Flag::Authoritative),
        ("tc", Flag::Truncated),
        ("rd", Flag::RecursionDesired),
        ("ra", Flag::RecursionAvailable),
        ("ad", Flag::AuthenticData),
        ("cd", Flag::CheckingDisabled),
    ];
}

/// A set of [`Flag`]s.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Flags(pub(crate) u16);

impl Flags {
    #[inline]
    pub fn has(self, flag: Flag) -> bool {
        self.0 & flag as u16 != 0
    }

    #[inline]
    pub fn set(&mut self, flag: Flag, on: bool) {
        self.0 = self.0 & !(flag as u16) | if on { flag as u16 } else { 0 };
    }
}

/// A response code, with the upper bits that EDNS adds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Rcode(pub u16);

#[rustfmt::skip]
const RCODE_NAMES: [(u16, &str); 21] = [
    (0, "NOERROR"), (1, "FORMERR"), (2, "SERVFAIL"), (3, "NXDOMAIN"), (4, "NOTIMP"), (5, "REFUSED"), (6, "YXDOMAIN"),
    (7, "YXRRSET"), (8, "NXRRSET"), (9, "NOTAUTH"), (10, "NOTZONE"), (11, "DSOTYPENI"), (16, "BADSIG"), (17, "BADKEY"),
    (18, "BADTIME"), (19, "BADMODE"), (20, "BADNAME"), (21, "BADALG"), (22, "BADTRUNC"), (23, "BADCOOKIE"),
    (4, "NOTIMPL"),
];

impl Rcode {
    pub const NOERROR: Rcode = Rcode(0);
    pub const FORMERR: Rcode = Rcode(1);
    pub const SERVFAIL: Rcode = Rcode(2);
    pub const NXDOMAIN: Rcode = Rcode(3);
    pub const NOTIMP: Rcode = Rcode(4);
    pub const REFUSED: Rcode = Rcode(5);
    pub const BADVERS: Rcode = Rcode(16);

    /// The names that CoreDNS uses in Corefiles, logs and metrics.
    pub fn names() -> impl Iterator<Item = &'static str> {
        RCODE_NAMES.iter().map(|(_, name)| *name)
    }

    pub fn name(self) -> Option<&'static str> {
        RCODE_NAMES.iter().find(|(code, _)| *code == self.0).map(|(_, name)| *name)
    }
}

impl FromStr for Rcode {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        RCODE_NAMES.iter().find(|(_, name)| name.eq_ignore_ascii_case(text)).map(|(code, _)| Rcode(*code)).ok_or(())
    }
}

impl fmt::Display for Rcode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name() {
            Some(name) => f.pad(name),
            None => write!(f, "RCODE{}", self.0),
        }
    }
}
