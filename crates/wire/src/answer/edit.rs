//! Adds, drops and changes an answer's records.

use crate::edns::OPT_LEN;
use crate::header::{FLAGS_AT, HEADER_LEN, get_u16};
use crate::record::Layout;
use crate::{Answer, Flag, MAX_MESSAGE, Question, Record, Section, reader};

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
    /// Puts the same records under another question.
    pub fn set_question(&mut self, question: &Question) {
        if self.bytes[HEADER_LEN..self.question_end - 4] == *question.name.as_wire() {
            self.bytes[self.question_end - 4..self.question_end].copy_from_slice(&question.type_and_class());
        } else {
            self.rebuild(question, &self.sections());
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
