//! Short ways to write queries and replies, and to look into them.

use std::net::Ipv4Addr;

use hickory_proto::op::{Edns, Message, OpCode, Query, ResponseCode};
use hickory_proto::rr::rdata::opt::EdnsOption;
use hickory_proto::rr::rdata::{SOA, TXT};
use hickory_proto::rr::{Name, RData, Record, RecordType};

pub const TTL: u32 = 30;

pub fn name(text: &str) -> Name {
    let mut name = Name::from_ascii(text).unwrap();
    name.set_fqdn(true);
    name
}

/// A recursive query without EDNS.
pub fn query(text: &str, rtype: RecordType) -> Message {
    let mut message = Message::query();
    message.metadata.recursion_desired = true;
    message.add_query(Query::query(name(text), rtype));
    message
}

pub fn a(name: &str) -> Message {
    query(name, RecordType::A)
}

pub trait MessageExt: Sized {
    fn id(self, id: u16) -> Self;
    fn edns(self, udp_size: u16) -> Self;
    fn option(self, code: u16, data: &[u8]) -> Self;
    fn bytes(&self) -> Vec<u8>;
    fn rcode(&self) -> ResponseCode;
    /// The question's name in lower case, without its final dot.
    fn asked_name(&self) -> String;
    /// The data of the answer section, as text.
    fn data(&self) -> Vec<String>;
    /// Whether it holds just the address that [`address_of`] gives its question.
    fn is_right(&self) -> bool;
}

impl MessageExt for Message {
    fn id(mut self, id: u16) -> Message {
        self.metadata.id = id;
        self
    }

    fn edns(mut self, udp_size: u16) -> Message {
        self.edns.get_or_insert_with(Edns::new).set_max_payload(udp_size);
        self
    }

    fn option(mut self, code: u16, data: &[u8]) -> Message {
        self.edns.get_or_insert_with(Edns::new).options_mut().insert(EdnsOption::Unknown(code, data.to_vec()));
        self
    }

    fn bytes(&self) -> Vec<u8> {
        self.to_vec().unwrap()
    }

    fn rcode(&self) -> ResponseCode {
        self.metadata.response_code
    }

    fn asked_name(&self) -> String {
        self.queries[0].name.to_ascii().trim_end_matches('.').to_ascii_lowercase()
    }

    fn data(&self) -> Vec<String> {
        self.answers.iter().map(|record| record.data.to_string()).collect()
    }

    fn is_right(&self) -> bool {
        self.rcode() == ResponseCode::NoError && self.data() == [address_of(&self.asked_name()).to_string()]
    }
}

/// Each name has its own address, so that an answer given to the wrong question shows.
pub fn address_of(name: &str) -> Ipv4Addr {
    name.bytes().fold(7_u32, |hash, byte| hash.wrapping_mul(31).wrapping_add(byte.into())).into()
}

/// A reply without records.
pub fn reply(query: &Message, rcode: ResponseCode) -> Message {
    let mut reply = Message::error_msg(query.metadata.id, OpCode::Query, rcode);
    (reply.metadata.recursion_desired, reply.metadata.recursion_available) = (query.metadata.recursion_desired, true);
    reply.queries = query.queries.clone();
    if query.edns.is_some() { reply.edns(4096) } else { reply }
}

pub fn answer(query: &Message, data: impl IntoIterator<Item = RData>) -> Message {
    let mut reply = reply(query, ResponseCode::NoError);
    reply.add_answers(data.into_iter().map(|data| Record::from_rdata(query.queries[0].name.clone(), TTL, data)));
    reply
}

pub fn address(text: &str) -> RData {
    RData::A(text.parse::<Ipv4Addr>().unwrap().into())
}

pub fn right_answer(query: &Message) -> Message {
    answer(query, [RData::A(address_of(&query.asked_name()).into())])
}

/// A TXT record with `strings` strings of 250 bytes.
pub fn long_answer(query: &Message, strings: usize) -> Message {
    answer(query, [RData::TXT(TXT::try_new(std::iter::repeat_n([b'x'; 250], strings)).unwrap())])
}

/// NXDOMAIN or NODATA, with an SOA.
pub fn denial(query: &Message, rcode: ResponseCode) -> Message {
    let (mut reply, soa) = (reply(query, rcode), SOA::new(name("ns.test"), name("admin.test"), 1, 60, 60, 60, TTL));
    reply.add_authority(Record::from_rdata(Name::root(), TTL, RData::SOA(soa)));
    reply
}
