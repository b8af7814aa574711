//! Makes an answer of a server's reply, which anyone may have written.

use crate::header::{self, FLAGS_AT, HEADER_LEN, OPCODE_MASK, QUESTION_COUNT_AT, get_u16, set_u16};
use crate::reader::{self, Malformed};
use crate::record::Cursor;
use crate::{Answer, Flag, Flags, MAX_MESSAGE, MIN_DATAGRAM, Rcode, Rtype, Section};

impl Answer {
    /// Checks a server's reply. One with TC that breaks off inside its records counts as having none.
    pub fn parse(message: &[u8]) -> Result<Answer, Malformed> {
        let (header, body) = message.split_first_chunk::<HEADER_LEN>().ok_or(Malformed)?;
        let flags = get_u16(header, FLAGS_AT);
        let name_end = HEADER_LEN + reader::plain_name_len(body)?;
        let is_reply = Flags(flags).has(Flag::Response) && flags & OPCODE_MASK == 0;
        if !is_reply
            || get_u16(header, QUESTION_COUNT_AT) != 1
            || !(name_end + 4..=MAX_MESSAGE).contains(&message.len())
        {
            return Err(Malformed);
        }
        let mut answer = Answer::from_parts(message.to_vec(), name_end + 4);
        answer.bytes[HEADER_LEN..name_end].make_ascii_lowercase();
        set_u16(&mut answer.bytes, 0, 0);
        match answer.check_records(message) {
            Err(Malformed) if Flags(flags).has(Flag::Truncated) => answer.clear_records(),
            checked => checked?,
        }
        Ok(answer)
    }

    /// As [`Answer::parse`], but a full datagram that breaks off inside its records counts as truncated even without TC.
    /// It was too long for the receive buffer, or for a proxy on the way.
    pub fn parse_datagram(message: &[u8]) -> Result<Answer, Malformed> {
        match Answer::parse(message) {
            Err(Malformed) if message.len() >= MIN_DATAGRAM => {
                let mut marked = message.to_vec();
                set_u16(&mut marked, FLAGS_AT, get_u16(message, FLAGS_AT) | Flag::Truncated as u16);
                Answer::parse(&marked)
            }
            parsed => parsed,
        }
    }

    /// Reads a reply without a question as one to `query`, the message that was sent. Servers turn a query away like
    /// this, as Unbound does a client that it may not serve. Nothing but the rcode or TC is believed.
    pub fn parse_rejection(message: &[u8], query: &[u8]) -> Result<Answer, Malformed> {
        let header = message.first_chunk::<HEADER_LEN>().ok_or(Malformed)?;
        let body = query.get(HEADER_LEN..).ok_or(Malformed)?;
        let question = body.get(..reader::plain_name_len(body)? + 4).ok_or(Malformed)?;
        let flags = get_u16(header, FLAGS_AT) & !(Flag::AuthenticData as u16 | Flag::Authoritative as u16);
        let answer = Answer::parse(&[&header::header(0, flags, 1), question].concat())?;
        let is_rejection = answer.flags().has(Flag::Truncated)
            || matches!(answer.rcode(), Rcode::FORMERR | Rcode::SERVFAIL | Rcode::NOTIMP | Rcode::REFUSED);
        if is_rejection && get_u16(header, QUESTION_COUNT_AT) == 0 { Ok(answer) } else { Err(Malformed) }
    }

    /// Checks the records of `message`, of which this is a copy, and takes its OPT record out.
    fn check_records(&mut self, message: &[u8]) -> Result<(), Malformed> {
        let mut cursor = Cursor::new(message, self.question_end);
        let mut opt = None;
        while let Some(record) = cursor.next(message)? {
            record.check()?;
            if record.rtype() == Rtype::OPT && (record.section != Section::Additional || opt.replace(record).is_some())
            {
                return Err(Malformed);
            }
        }
        self.bytes.truncate(cursor.at);
        let Some(opt) = opt else { return Ok(()) };
        self.upper_rcode = (opt.ttl() >> 24) as u8;
        self.options.assign(opt.data())?;
        if opt.end == cursor.at {
            self.bytes.truncate(opt.start);
            self.add_to_count(Section::Additional, -1);
        } else {
            // The records behind it move, and pointers to them must follow.
            self.edit(|sections| sections.additional.retain(|record| record.rtype != Rtype::OPT));
        }
        Ok(())
    }
}
