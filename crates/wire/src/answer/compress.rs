//! Name compression, in time linear in the message.

use std::sync::LazyLock;

use hashbrown::HashTable;

use crate::header::HEADER_LEN;
use crate::name::suffixes;
use crate::reader::{self, POINTER};

/// Upstreams choose the names, so the hash is seeded.
static HASHER: LazyLock<ahash::RandomState> = LazyLock::new(ahash::RandomState::new);

/// Knows where the names of one message stand.
#[derive(Clone, Debug, Default)]
pub(super) struct Compressor {
    known: HashTable<Known>,
}

#[derive(Clone, Copy, Debug)]
struct Known {
    hash: u64,
    at: u16,
}

impl Compressor {
    #[inline]
    pub fn clear(&mut self) {
        if !self.known.is_empty() {
            self.known.clear();
        }
    }

    /// Appends `name`, which is checked and uncompressed. Later names can point into it even if it may not point itself.
    pub fn write(&mut self, message: &mut Vec<u8>, question_name_len: usize, name: &[u8], may_point: bool) {
        let question = &message[HEADER_LEN..HEADER_LEN + question_name_len];
        let (start, mut found) = (message.len(), None);
        for suffix in suffixes(name).take_while(|suffix| suffix.len() > 1) {
            let plain_len = name.len() - suffix.len();
            // The question is searched directly, so most answers never need the table.
            let in_question = suffixes(question).find(|tail| tail.len() <= suffix.len()).filter(|tail| *tail == suffix);
            let at = match in_question {
                Some(tail) => Some((HEADER_LEN + question.len() - tail.len()) as u16),
                None => self.find_or_note(message, suffix, start + plain_len),
            };
            if let Some(at) = at {
                found = Some((plain_len, at));
                break;
            }
        }
        match found.filter(|_| may_point) {
            Some((plain_len, at)) => {
                message.extend_from_slice(&name[..plain_len]);
                message.extend_from_slice(&(POINTER | at).to_be_bytes());
            }
            None => message.extend_from_slice(name),
        }
    }

    fn find_or_note(&mut self, message: &[u8], suffix: &[u8], will_be_at: usize) -> Option<u16> {
        let hash = HASHER.hash_one(suffix);
        if let Some(known) = self.known.find(hash, |known| known.hash == hash && spells(message, known.at, suffix)) {
            return Some(known.at);
        }
        if will_be_at <= usize::from(!POINTER) {
            self.known.insert_unique(hash, Known { hash, at: will_be_at as u16 }, |known| known.hash);
        }
        None
    }
}

fn spells(message: &[u8], at: u16, name: &[u8]) -> bool {
    let mut rest = Some(name);
    let walked = reader::walk_name(message, at.into(), |label| rest = rest.and_then(|rest| rest.strip_prefix(label)));
    walked.is_ok() && rest.is_some()
}
