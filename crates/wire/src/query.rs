//! Queries: scanned from a client's bytes, changed by plugins, written for an upstream.

use smallvec::SmallVec;

use crate::header::{self, FLAGS_AT, HEADER_LEN, OPCODE_MASK, QUESTION_COUNT_AT, get_u16};
use crate::reader::{self, Malformed};
use crate::record::Cursor;
use crate::{Class, Edns, Flag, Flags, MIN_DATAGRAM, Name, Options, Rcode, Rtype, Section};

/// The flags that mean something in a query.
const QUERY_FLAGS: u16 = Flag::RecursionDesired as u16 | Flag::AuthenticData as u16 | Flag::CheckingDisabled as u16;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Question {
    pub name: Name,
    pub rtype: Rtype,
    pub class: Class,
}

impl Question {
    /// A question of class IN.
    pub fn new(name: Name, rtype: Rtype) -> Question {
        Question { name, rtype, class: Class::IN }
    }

    #[inline]
    pub(crate) fn type_and_class(&self) -> [u8; 4] {
        (u32::from(self.rtype.to_int()) << 16 | u32::from(self.class.to_int())).to_be_bytes()
    }

    #[inline]
    pub(crate) fn write(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(self.name.as_wire());
        out.extend_from_slice(&self.type_and_class());
    }

    /// Whether `message`, which must spell it in lower case, holds this question.
    #[inline]
    pub fn opens(&self, message: &[u8]) -> bool {
        let rest = message.get(HEADER_LEN..).and_then(|body| body.strip_prefix(self.name.as_wire()));
        rest.is_some_and(|rest| rest.starts_with(&self.type_and_class()))
    }
}

impl Default for Question {
    fn default() -> Question {
        Question::new(Name::root(), Rtype::A)
    }
}

/// Why a message is not served.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rejection {
    /// Less than a header, or a response. Replying could start a packet storm.
    Silence,
    /// Reply with [`Query::write_rejection`].
    Reply(Rcode),
}

impl From<Malformed> for Rejection {
    fn from(_: Malformed) -> Rejection {
        Rejection::Reply(Rcode::FORMERR)
    }
}

/// What the client sent and its reply must echo, whatever plugins do to the query.
#[derive(Clone, Debug, Default)]
pub(crate) struct Received {
    pub id: u16,
    pub flags: u16,
    pub edns: Option<Edns>,
    pub len: usize,
    /// In the client's spelling. Empty if it could not be read.
    pub question: SmallVec<[u8; 80]>,
}

/// A standard query. Its public fields are what goes on down the chain, and upstream.
#[derive(Clone, Debug, Default)]
pub struct Query {
    pub question: Question,
    /// RD, AD and CD.
    pub flags: Flags,
    pub edns: Option<Edns>,
    /// Without cookies, padding and keepalive, which concern one hop. Sent only with `edns`.
    pub options: Options,
    pub(crate) received: Received,
}

impl Query {
    /// A recursive query without EDNS, as if a client had sent it with id 0.
    pub fn new(question: Question) -> Query {
        let mut bytes = header::header(0, Flag::RecursionDesired as u16, 1).to_vec();
        question.write(&mut bytes);
        let mut query = Query::default();
        query.scan(&bytes).expect("a question makes a query");
        query
    }

    /// Replaces this query with the one in `message`.
    #[inline]
    pub fn scan(&mut self, message: &[u8]) -> Result<(), Rejection> {
        let (header, body) = message.split_first_chunk::<HEADER_LEN>().ok_or(Rejection::Silence)?;
        let flags = get_u16(header, FLAGS_AT);
        if Flags(flags).has(Flag::Response) {
            return Err(Rejection::Silence);
        }
        (self.received.id, self.received.flags, self.received.len) = (get_u16(header, 0), flags, message.len());
        self.flags = Flags(flags & QUERY_FLAGS);
        self.received.question.clear();
        (self.edns, self.received.edns) = (None, None);
        self.options.clear();

        let scanned = self.scan_question(header, body).and_then(|end| self.scan_records(message, end));
        if flags & OPCODE_MASK != 0 { Err(Rejection::Reply(Rcode::NOTIMP)) } else { scanned }
    }

    #[inline]
    fn scan_question(&mut self, header: &[u8], body: &[u8]) -> Result<usize, Rejection> {
        let name_len = reader::plain_name_len(body)?;
        let question = body.get(..name_len + 4).filter(|_| get_u16(header, QUESTION_COUNT_AT) == 1).ok_or(Malformed)?;
        self.received.question.extend_from_slice(question);
        self.question.name.assign(&question[..name_len]);
        self.question.rtype = get_u16(question, name_len).into();
        self.question.class = get_u16(question, name_len + 2).into();
        Ok(HEADER_LEN + question.len())
    }

    #[inline]
    fn scan_records(&mut self, message: &[u8], question_end: usize) -> Result<(), Rejection> {
        // An SOA for NOTIFY or IXFR, an OPT and a signature are all that a query can need.
        let [answers, authorities, additionals] = Section::ALL.map(|section| get_u16(message, section.count_at()));
        if answers > 1 || authorities > 1 || additionals > 2 {
            return Err(Malformed.into());
        }
        let mut cursor = Cursor::new(message, question_end);
        let mut version = 0;
        while let Some(record) = cursor.next(message)? {
            if record.rtype() != Rtype::OPT {
                continue;
            }
            let repeated = self.received.edns.replace(Edns::of(&record)).is_some();
            if repeated || record.section != Section::Additional || message[record.start] != 0 {
                return Err(Malformed.into());
            }
            version = record.ttl() >> 16 & 0xff;
            if version == 0 {
                self.options.assign(record.data())?;
            }
        }
        self.edns = self.received.edns;
        if version == 0 { Ok(()) } else { Err(Rejection::Reply(Rcode::BADVERS)) }
    }

    pub fn id(&self) -> u16 {
        self.received.id
    }

    /// How long the client's message was.
    pub fn received_len(&self) -> usize {
        self.received.len
    }

    /// The client's own OPT record, whatever plugins did to `edns`.
    pub fn received_edns(&self) -> Option<Edns> {
        self.received.edns
    }

    /// The name in the client's letter case, as wire bytes.
    pub fn received_name(&self) -> &[u8] {
        &self.received.question[..self.received.question.len().saturating_sub(4)]
    }

    #[inline]
    pub fn dnssec_ok(&self) -> bool {
        self.edns.is_some_and(|edns| edns.dnssec_ok)
    }

    /// The longest datagram that the client takes. A plugin may lower it through `edns`.
    #[inline]
    pub fn udp_size(&self) -> usize {
        self.reply_edns().map_or(0, |edns| edns.udp_size.into()).max(MIN_DATAGRAM)
    }

    /// The client's own OPT record, with its size lowered to that of `edns`.
    #[inline]
    pub(crate) fn reply_edns(&self) -> Option<Edns> {
        let received = self.received.edns?;
        let udp_size = self.edns.map_or(received.udp_size, |edns| edns.udp_size.min(received.udp_size));
        Some(Edns { udp_size, ..received })
    }

    /// Appends the query as it now stands, for an upstream. A datagram of over `max_udp_size` is not invited.
    pub fn write(&self, id: u16, max_udp_size: u16, out: &mut Vec<u8>) {
        let mut header = header::header(id, self.flags.0 & QUERY_FLAGS, 1);
        header[HEADER_LEN - 1] = self.edns.is_some().into();
        out.extend_from_slice(&header);
        self.question.write(out);
        if let Some(edns) = self.edns {
            Edns { udp_size: edns.udp_size.min(max_udp_size), ..edns }.write(
                Rcode::NOERROR,
                self.options.as_wire(),
                out,
            );
        }
    }
}
