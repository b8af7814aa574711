//! Makes an answer one client's reply.

use crate::edns::OPT_LEN;
use crate::header::{self, FLAGS_AT, HEADER_LEN, OPCODE_MASK, RCODE_MASK, get_u16, set_u16};
use crate::{Answer, Flag, Flags, Query, Rcode, Section};

/// The flags that a reply copies from its query.
const ECHOED: u16 = Flag::RecursionDesired as u16 | Flag::CheckingDisabled as u16;

impl Answer {
    /// The flags that the client will see, unless the reply is truncated.
    #[inline]
    pub fn reply_flags(&self, query: &Query) -> Flags {
        let mut flags = Flags(self.flags().0 & !ECHOED | (query.received.flags & ECHOED) ^ self.inverted.0);
        // AD is shown only to those who ask for it (RFC 6840, section 5.8).
        let wants_ad = Flags(query.received.flags).has(Flag::AuthenticData);
        if !wants_ad && !query.received.edns.is_some_and(|edns| edns.dnssec_ok) {
            flags.set(Flag::AuthenticData, false);
        }
        flags
    }

    /// Makes the reply show RD or CD as `on`, and not as `query` brought it.
    pub fn override_echo(&mut self, query: &Query, flag: Flag, on: bool) {
        self.inverted.set(flag, flag as u16 & ECHOED != 0 && Flags(query.received.flags).has(flag) != on);
    }

    /// How long the reply is, unless it is truncated.
    #[inline]
    pub fn reply_len(&self, query: &Query) -> usize {
        self.bytes.len() + query.received.edns.map_or(0, |_| OPT_LEN + self.options.as_wire().len())
    }

    /// Whether a reply of at most `limit` bytes must leave out records.
    #[inline]
    pub fn exceeds(&self, query: &Query, limit: usize) -> bool {
        self.bytes.len() + query.received.edns.map_or(0, |_| OPT_LEN) > limit
    }

    /// Appends the reply to the client that sent `query`, in at most `limit` bytes (512 or more).
    /// This must answer the question that the client asked.
    #[inline]
    pub fn write_reply(&self, query: &Query, limit: usize, out: &mut Vec<u8>) {
        let received = &query.received;
        if self.question_end != HEADER_LEN + received.question.len()
            || self.rcode().0 > RCODE_MASK && received.edns.is_none()
        {
            return query.write_rejection(Rcode::SERVFAIL, out);
        }
        let start = out.len();
        let mut flags = self.reply_flags(query);
        let mut options = self.options.as_wire();
        if self.reply_len(query) <= limit {
            out.extend_from_slice(&self.bytes);
        } else {
            options = &[];
            self.write_within(limit - received.edns.map_or(0, |_| OPT_LEN), out);
            flags.set(Flag::Truncated, self.exceeds(query, limit) || flags.has(Flag::Truncated));
        }
        let reply = &mut out[start..];
        set_u16(reply, 0, received.id);
        set_u16(reply, FLAGS_AT, flags.0 | self.rcode().0 & RCODE_MASK);
        reply[HEADER_LEN..self.question_end].copy_from_slice(&received.question);
        query.write_opt(self.rcode(), options, start, out);
    }

    /// Appends the records that fit, since some resolvers never retry over TCP.
    #[cold]
    fn write_within(&self, limit: usize, out: &mut Vec<u8>) {
        let (start, mut end, mut counts) = (out.len(), self.question_end, [0; 3]);
        for record in self.records().take_while(|record| record.end <= limit) {
            counts[record.section as usize] += 1;
            end = record.end;
        }
        out.extend_from_slice(&self.bytes[..end]);
        for (section, count) in Section::ALL.into_iter().zip(counts) {
            set_u16(out, start + section.count_at(), count);
        }
    }
}

impl Query {
    /// Appends a reply without records, which echoes as much of the last scanned message as could be read.
    pub fn write_rejection(&self, rcode: Rcode, out: &mut Vec<u8>) {
        let (received, start) = (&self.received, out.len());
        let flags = Flag::Response as u16 | received.flags & (OPCODE_MASK | ECHOED) | rcode.0 & RCODE_MASK;
        out.extend_from_slice(&header::header(received.id, flags, (!received.question.is_empty()).into()));
        out.extend_from_slice(&received.question);
        self.write_opt(rcode, &[], start, out);
    }

    /// Ends the reply that begins at `start` with an OPT record, if the client sent one.
    #[inline]
    fn write_opt(&self, rcode: Rcode, options: &[u8], start: usize, out: &mut Vec<u8>) {
        let Some(edns) = self.reply_edns() else { return };
        edns.write(rcode, options, out);
        let count_at = start + Section::Additional.count_at();
        let count = get_u16(out, count_at) + 1;
        set_u16(out, count_at, count);
    }
}
