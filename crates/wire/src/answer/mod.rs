//! An answer as finished wire bytes, which can be stored, patched and sent without decoding it.

mod arrange;
mod compress;
mod edit;
mod outcome;
mod parse;
mod reply;

use compress::Compressor;
pub use edit::Sections;
pub use outcome::Outcome;

use crate::header::{self, FLAGS_AT, HEADER_LEN, RCODE_MASK, get_u16, set_u16};
use crate::record::Cursor;
use crate::{Flag, Flags, Options, Question, Rcode, RecordRef, Section, reader};

/// A header, the question in lower case and the records, without OPT.
///
/// What belongs to one client (id, spelling, RD, CD, EDNS, truncation) is added by [`Answer::write_reply`].
#[derive(Clone, Debug)]
pub struct Answer {
    bytes: Vec<u8>,
    question_end: usize,
    upper_rcode: u8,
    /// Which of RD and CD the reply shows other than the query did.
    inverted: Flags,
    /// Sent only to a client that uses EDNS.
    pub options: Options,
    compressor: Compressor,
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
    pub fn load(&mut self, question: &Question, stored: &[u8]) {
        self.load_pieces(question, [stored]);
    }

    /// As [`Answer::load`], for bytes that were stored in several pieces.
    #[inline]
    pub fn load_pieces<'a>(&mut self, question: &Question, pieces: impl IntoIterator<Item = &'a [u8]>) {
        self.bytes.clear();
        pieces.into_iter().for_each(|piece| self.bytes.extend_from_slice(piece));
        debug_assert!(self.is_for(question));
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
}

impl Default for Answer {
    fn default() -> Answer {
        Answer::new(&Question::default(), Rcode::SERVFAIL)
    }
}
