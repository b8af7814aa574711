//! An answer as finished wire bytes, which can be stored, patched and sent without decoding it.

use crate::compress::Compressor;
use crate::edns::OPT_LEN;
use crate::header::{self, FLAGS_AT, HEADER_LEN, OPCODE_MASK, QUESTION_COUNT_AT, RCODE_MASK, get_u16, set_u16};
use crate::reader::{self, Malformed};
use crate::record::{Cursor, Layout};
use crate::{Flag, Flags, MAX_MESSAGE, Options, Question, Rcode, Record, RecordRef, Rtype, Section};

/// A header, the question in lower case and the records, without OPT.
///
/// What belongs to one client (id, spelling, RD, CD, EDNS, truncation) is added by [`Answer::write_reply`].
#[derive(Clone, Debug)]
pub struct Answer {
    pub(crate) bytes: Vec<u8>,
    pub(crate) question_end: usize,
    upper_rcode: u8,
    /// Which of RD and CD the reply shows other than the query did.
    pub(crate) inverted: Flags,
    /// Sent only to a client that uses EDNS.
    pub options: Options,
    compressor: Compressor,
}

/// An answer's records, decoded for a plugin that changes them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Sections {
    pub answer: Vec<Record>,
    pub authority: Vec<Record>,
    pub additional: Vec<Record>,
}

impl Sections {
    pub fn get_mut(&mut self, section: Section) -> &mut Vec<Record> {
        match section {
            Section::Answer => &mut self.answer,
            Section::Authority => &mut self.authority,
            Section::Additional => &mut self.additional,
        }
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Record> {
        self.answer.iter_mut().chain(&mut self.authority).chain(&mut self.additional)
    }
}

impl Answer {
    /// An answer with no flags and no records.
    pub fn new(question: &Question, rcode: Rcode) -> Answer {
        let mut answer = Answer::from_parts(Vec::with_capacity(HEADER_LEN + question.name.as_wire().len() + 120), 0);
        answer.reset(question, rcode);
        answer
    }

    fn from_parts(bytes: Vec<u8>, question_end: usize) -> Answer {
        let (inverted, options, compressor) = Default::default();
        Answer { bytes, question_end, upper_rcode: 0, inverted, options, compressor }
    }

    /// As [`Answer::new`], in the memory that this answer has.
    #[inline]
    pub fn reset(&mut self, question: &Question, rcode: Rcode) {
        self.restart(question, Flag::Response as u16);
        self.options.clear();
        self.inverted = Flags::default();
        self.set_rcode(rcode);
    }

    #[inline]
    fn restart(&mut self, question: &Question, flags: u16) {
        self.bytes.clear();
        self.bytes.extend_from_slice(&header::header(0, flags, 1));
        question.write(&mut self.bytes);
        self.question_end = self.bytes.len();
        self.compressor.clear();
    }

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

    /// The bytes to store. They lack options and the upper bits of the rcode.
    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// How many bytes longer the message would be without compression.
    pub fn compression_gain(&self) -> usize {
        self.records().map(|record| record.compression_gain()).sum()
    }

    /// How many bytes of memory it holds for its message.
    pub fn capacity(&self) -> usize {
        self.bytes.capacity()
    }

    /// Becomes the answer that gave `stored` from [`Answer::as_bytes`]. It must answer `question`.
    #[inline]
    pub fn load(&mut self, question: &Question, stored: &[u8]) {
        debug_assert!(question.opens(stored));
        self.bytes.clear();
        self.bytes.extend_from_slice(stored);
        self.question_end = HEADER_LEN + question.name.as_wire().len() + 4;
        (self.upper_rcode, self.inverted) = (0, Flags::default());
        self.options.clear();
        self.compressor.clear();
    }

    /// Becomes a copy of `other`, in the memory that this answer has.
    #[inline]
    pub fn copy_from(&mut self, other: &Answer) {
        self.bytes.clone_from(&other.bytes);
        (self.question_end, self.upper_rcode, self.inverted) = (other.question_end, other.upper_rcode, other.inverted);
        self.options.clone_from(&other.options);
        self.compressor.clear();
    }

    pub fn question(&self) -> Question {
        Question {
            name: reader::read_name(&self.bytes, HEADER_LEN).unwrap_or_default(),
            rtype: get_u16(&self.bytes, self.question_end - 4).into(),
            class: get_u16(&self.bytes, self.question_end - 2).into(),
        }
    }

    #[inline]
    pub fn is_for(&self, question: &Question) -> bool {
        question.opens(&self.bytes)
    }

    /// Puts the same records under another question.
    pub fn set_question(&mut self, question: &Question) {
        if self.bytes[HEADER_LEN..self.question_end - 4] == *question.name.as_wire() {
            self.bytes[self.question_end - 4..self.question_end].copy_from_slice(&question.type_and_class());
        } else {
            self.rebuild(question, &self.sections());
        }
    }

    #[inline]
    pub fn flags(&self) -> Flags {
        Flags(get_u16(&self.bytes, FLAGS_AT) & !RCODE_MASK)
    }

    #[inline]
    pub fn set_flag(&mut self, flag: Flag, on: bool) {
        let mut flags = Flags(get_u16(&self.bytes, FLAGS_AT));
        flags.set(flag, on);
        set_u16(&mut self.bytes, FLAGS_AT, flags.0);
    }

    #[inline]
    pub fn rcode(&self) -> Rcode {
        Rcode(u16::from(self.upper_rcode) << 4 | get_u16(&self.bytes, FLAGS_AT) & RCODE_MASK)
    }

    #[inline]
    pub fn set_rcode(&mut self, rcode: Rcode) {
        let flags = self.flags().0 | rcode.0 & RCODE_MASK;
        set_u16(&mut self.bytes, FLAGS_AT, flags);
        self.upper_rcode = (rcode.0 >> 4) as u8;
    }

    #[inline]
    pub fn count(&self, section: Section) -> usize {
        get_u16(&self.bytes, section.count_at()).into()
    }

    fn add_to_count(&mut self, section: Section, change: i16) {
        let count = get_u16(&self.bytes, section.count_at()).wrapping_add_signed(change);
        set_u16(&mut self.bytes, section.count_at(), count);
    }

    /// The records of all sections, in order.
    #[inline]
    pub fn records(&self) -> impl Iterator<Item = RecordRef<'_>> + Clone {
        let mut cursor = Cursor::new(&self.bytes, self.question_end);
        std::iter::from_fn(move || cursor.next(&self.bytes).ok().flatten())
    }

    #[inline]
    pub fn section(&self, section: Section) -> impl Iterator<Item = RecordRef<'_>> + Clone {
        self.records().skip_while(move |record| record.section < section).take(self.count(section))
    }

    /// Gives each record the TTL that `choose` returns for it.
    #[inline]
    pub fn set_ttls(&mut self, mut choose: impl FnMut(&RecordRef<'_>) -> u32) {
        let mut cursor = Cursor::new(&self.bytes, self.question_end);
        while let Ok(Some(record)) = cursor.next(&self.bytes) {
            let (range, ttl) = (record.ttl_range(), choose(&record));
            self.bytes[range].copy_from_slice(&ttl.to_be_bytes());
        }
    }

    pub fn clear_records(&mut self) {
        self.bytes.truncate(self.question_end);
        self.bytes[Section::Answer.count_at()..HEADER_LEN].fill(0);
        self.compressor.clear();
    }

    /// Drops the authority and additional sections.
    pub fn keep_answer_section(&mut self) {
        self.bytes.truncate(self.section(Section::Answer).last().map_or(self.question_end, |record| record.end));
        self.bytes[Section::Authority.count_at()..HEADER_LEN].fill(0);
        self.compressor.clear();
    }

    /// Adds a record at the end of its section, which is quick unless a later section has records.
    /// If no message can hold it, TC is set instead.
    pub fn push(&mut self, section: Section, record: &Record) {
        if Section::ALL.iter().any(|&later| later > section && self.count(later) > 0) {
            return self.edit(|sections| sections.get_mut(section).push(record.clone()));
        }
        let start = self.bytes.len();
        self.write_record(record);
        if self.bytes.len() + OPT_LEN <= MAX_MESSAGE {
            self.add_to_count(section, 1);
        } else {
            self.bytes.truncate(start);
            self.compressor.clear();
            self.set_flag(Flag::Truncated, true);
        }
    }

    fn write_record(&mut self, record: &Record) {
        let question_name_len = self.question_end - 4 - HEADER_LEN;
        self.compressor.write(&mut self.bytes, question_name_len, record.name.as_wire(), true);
        self.bytes
            .extend_from_slice([record.rtype.to_int(), record.class.to_int()].map(u16::to_be_bytes).as_flattened());
        self.bytes.extend_from_slice(&record.ttl.to_be_bytes());
        crate::write_frame(&mut self.bytes, |bytes| {
            let mut rest = record.data.as_slice();
            if let Some(layout) = Layout::of(record.rtype, rest).filter(|layout| layout.prefix < rest.len()) {
                bytes.extend_from_slice(&rest[..layout.prefix]);
                rest = &rest[layout.prefix..];
                for _ in 0..layout.names {
                    let Ok(length) = reader::plain_name_len(rest) else { break };
                    self.compressor.write(bytes, question_name_len, &rest[..length], layout.compressible);
                    rest = &rest[length..];
                }
            }
            bytes.extend_from_slice(rest);
        });
    }

    pub fn sections(&self) -> Sections {
        let mut sections = Sections::default();
        for record in self.records() {
            sections.get_mut(record.section).extend(record.to_record());
        }
        sections
    }

    /// Replaces the question and the records. Flags, rcode and options stay.
    pub fn rebuild(&mut self, question: &Question, sections: &Sections) {
        self.restart(question, get_u16(&self.bytes, FLAGS_AT));
        for (section, records) in
            Section::ALL.into_iter().zip([&sections.answer, &sections.authority, &sections.additional])
        {
            records.iter().for_each(|record| self.push(section, record));
        }
    }

    /// Decodes the records, lets `change` at them, and encodes them again.
    pub fn edit(&mut self, change: impl FnOnce(&mut Sections)) {
        let mut sections = self.sections();
        change(&mut sections);
        self.rebuild(&self.question(), &sections);
    }
}

impl Default for Answer {
    fn default() -> Answer {
        Answer::new(&Question::default(), Rcode::SERVFAIL)
    }
}
