//! A cache's entries as bytes, for the process that takes over.
//!
//! After a version byte, each entry is: kind, mode, TTL (4 bytes), age in milliseconds (8), and the variant and the
//! answer, each behind a length (2). All numbers are big-endian.

use std::time::Instant;

use doorstep_wire::{Answer, split_frame, write_frame};

use super::entry::{Entry, Key, Kind, Millis};
use super::store::Store;

const VERSION: u8 = 1;

pub fn write(store: &Store) -> Vec<u8> {
    let (mut out, now) = (vec![VERSION], store.time_of(Instant::now()));
    store.for_each(|kind, entry| {
        out.extend_from_slice(&[kind as u8, entry.mode]);
        out.extend_from_slice(&entry.ttl.to_be_bytes());
        out.extend_from_slice(&(now - entry.stored).to_be_bytes());
        write_frame(&mut out, |out| out.extend_from_slice(entry.variant()));
        write_frame(&mut out, |out| entry.answer().for_each(|piece| out.extend_from_slice(piece)));
    });
    out
}

/// Stops at the first entry that cannot be read.
pub fn read(store: &Store, state: &[u8]) {
    let now = store.time_of(Instant::now());
    let mut rest = state.strip_prefix(&[VERSION]);
    while let Some(bytes) = rest {
        rest = read_entry(store, bytes, now);
    }
}

fn read_entry<'a>(store: &Store, bytes: &'a [u8], now: Millis) -> Option<&'a [u8]> {
    let (&[kind, mode], rest) = bytes.split_first_chunk()?;
    let (ttl, rest) = rest.split_first_chunk()?;
    let (age, rest) = rest.split_first_chunk()?;
    let (variant, rest) = split_frame(rest)?;
    let (answer, rest) = split_frame(rest)?;
    let (kind, answer) = (*Kind::ALL.get(usize::from(kind))?, Answer::parse(answer).ok()?);
    let key = Key { question: &answer.question(), mode, variant };
    let stored = now - Millis::from_be_bytes(*age).clamp(0, Millis::MAX / 4);
    store.insert(
        &key,
        kind,
        Entry::new(&key, answer.as_bytes(), answer.outcome(), stored, u32::from_be_bytes(*ttl)),
        now,
    );
    Some(rest)
}
