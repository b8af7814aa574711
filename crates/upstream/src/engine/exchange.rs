//! The open exchanges, and finding one to share.

use std::hash::Hash;
use std::net::IpAddr;
use std::time::Instant;

use doorstep_server::net::MAX_RECEIVED;
use doorstep_wire::{Answer, HEADER_LEN, MIN_DATAGRAM, OPT_LEN};
use hashbrown::HashTable;
use slab::Slab;
use smallvec::SmallVec;

use super::{Ask, Sharing};
use crate::ticket::Ticket;
use crate::{Failure, MAX_UPSTREAMS, Reply, Upstream};

/// The table keeps room for this many when it falls empty.
const KEPT_CAPACITY: usize = 256;

/// Names an exchange, and nothing once that has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Handle {
    slot: u32,
    serial: u32,
}

/// A query as it goes upstream.
pub struct Message {
    pub bytes: Vec<u8>,
    question_end: usize,
    dnssec_ok: bool,
    /// For [`Sharing::SameMessage`]: the buffer size that is offered, or 0, and whether it goes over a connection.
    manner: Option<(u16, bool)>,
    pub datagram_limit: usize,
}

impl Message {
    pub fn new(ask: &Ask<'_>) -> Message {
        let query = ask.query;
        let question_end = HEADER_LEN + query.question.name.as_wire().len() + 4;
        let mut bytes = Vec::with_capacity(question_end + OPT_LEN + query.options.as_wire().len());
        query.write(0, MAX_RECEIVED as u16, &mut bytes);
        let udp_size = query.edns.map_or(0, |edns| usize::from(edns.udp_size).clamp(MIN_DATAGRAM, MAX_RECEIVED));
        Message {
            bytes,
            question_end,
            dnssec_ok: query.dnssec_ok(),
            manner: (ask.sharing != Sharing::SameQuestion).then_some((udp_size as u16, ask.stream)),
            datagram_limit: udp_size.max(MIN_DATAGRAM),
        }
    }

    pub fn has_edns(&self) -> bool {
        self.bytes.len() > self.question_end
    }

    /// `None` if the reply is malformed, or has another question.
    pub fn read_reply(&self, reply: &[u8], is_datagram: bool) -> Option<Answer> {
        let parsed = if is_datagram { Answer::parse_datagram(reply) } else { Answer::parse(reply) };
        let answer = parsed.or_else(|_| Answer::parse_rejection(reply, &self.bytes)).ok()?;
        answer.as_bytes()[HEADER_LEN..].starts_with(&self.bytes[HEADER_LEN..self.question_end]).then_some(answer)
    }

    /// What must be equal for sharing.
    fn key(&self) -> impl Hash + Eq {
        let options = self.bytes.get(self.question_end + OPT_LEN..).unwrap_or_default();
        let (flags, question) = (&self.bytes[2..4], &self.bytes[HEADER_LEN..self.question_end]);
        (self.manner, self.dnssec_ok, flags, question, options)
    }
}

pub struct Exchange {
    pub message: Message,
    pub ticket: Ticket,
    pub client: IpAddr,
    pub stream: bool,
    pub is_probe: bool,
    /// The upstreams to ask, in turn and round again.
    pub order: SmallVec<[u8; MAX_UPSTREAMS]>,
    /// The place in `order` whose turn it is.
    pub place: usize,
    pub turns_left: usize,
    pub turn_began: Instant,
    pub resend_at: Option<Instant>,
    pub deadline: Instant,
    pub sends: [u8; MAX_UPSTREAMS],
    /// Copies that may still be answered.
    pub in_flight: u8,
    /// A bit for each upstream in whose queue it waits.
    pub queued: u16,
    /// A bit for each upstream that answered with a `failover` rcode, and the last such reply.
    pub declined: u16,
    pub last_declined: Option<Box<Reply>>,
}

impl Exchange {
    pub fn upstream(&self) -> usize {
        self.order[self.place].into()
    }

    /// Whether it reaches `upstream` over a connection. TLS always does.
    pub fn uses_stream(&self, upstream: &Upstream) -> bool {
        self.stream || upstream.target.tls.is_some()
    }
}

struct Entry {
    exchange: Exchange,
    serial: u32,
    /// Set if others may join it.
    hash: Option<u64>,
}

#[derive(Default)]
pub struct Exchanges {
    entries: Slab<Entry>,
    joinable: HashTable<(u64, u32)>,
    hasher: ahash::RandomState,
    serial: u32,
}

impl Exchanges {
    pub fn hash(&self, message: &Message) -> u64 {
        self.hasher.hash_one(message.key())
    }

    pub fn find(&self, hash: u64, message: &Message) -> Option<&Exchange> {
        let exchange = |slot: u32| &self.entries[slot as usize].exchange;
        self.joinable
            .find(hash, |&(other, slot)| other == hash && exchange(slot).message.key() == message.key())
            .map(|&(_, slot)| exchange(slot))
    }

    pub fn insert(&mut self, exchange: Exchange, hash: Option<u64>) -> Handle {
        self.serial = self.serial.wrapping_add(1);
        let slot = self.entries.insert(Entry { exchange, serial: self.serial, hash }) as u32;
        if let Some(hash) = hash {
            self.joinable.insert_unique(hash, (hash, slot), |&(hash, _)| hash);
        }
        Handle { slot, serial: self.serial }
    }

    pub fn get_mut(&mut self, handle: Handle) -> Option<&mut Exchange> {
        self.entries
            .get_mut(handle.slot as usize)
            .filter(|entry| entry.serial == handle.serial)
            .map(|entry| &mut entry.exchange)
    }

    pub fn is_open(&self, handle: Handle) -> bool {
        self.entries.get(handle.slot as usize).is_some_and(|entry| entry.serial == handle.serial)
    }

    pub fn handles(&self) -> Vec<Handle> {
        self.entries.iter().map(|(slot, entry)| Handle { slot: slot as u32, serial: entry.serial }).collect()
    }

    /// Ends an open exchange. A failure gives way to a reply that was passed over.
    pub fn finish(&mut self, handle: Handle, result: Result<Reply, Failure>) {
        let Entry { exchange, hash, .. } = self.entries.remove(handle.slot as usize);
        if let Some(Ok(entry)) = hash.map(|hash| self.joinable.find_entry(hash, |&(_, slot)| slot == handle.slot)) {
            entry.remove();
        }
        exchange.ticket.fulfil(result.or_else(|failure| exchange.last_declined.map(|reply| *reply).ok_or(failure)));
    }

    /// Gives back the memory of a flood that has passed.
    pub fn shrink_if_empty(&mut self) {
        if self.entries.is_empty() && self.entries.capacity() > KEPT_CAPACITY {
            (self.entries, self.joinable) = Default::default();
        }
    }
}
