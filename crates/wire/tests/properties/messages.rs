//! Draws messages as hickory-proto holds them.

use std::net::{Ipv4Addr, Ipv6Addr};

use hickory_proto::op::{Edns, Message, MessageType, OpCode, Query, ResponseCode};
use hickory_proto::rr::rdata::opt::EdnsOption;
use hickory_proto::rr::rdata::{CNAME, MX, NAPTR, NS, NULL, PTR, SOA, SRV, TXT};
use hickory_proto::rr::{DNSClass, Name, RData, Record, RecordType};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};

/// Few labels, so that names share suffixes. One holds bytes that look like a pointer and like a shorter label.
pub fn name() -> BoxedStrategy<Name> {
    let common: &[&[u8]] = &[b"a", b"A", b"svc", b"local", b"Local", b"\xc0\x0c\x01a", &[b'x'; 63]];
    let label = prop_oneof![8 => select(common).prop_map(<[u8]>::to_vec), 1 => vec(any::<u8>(), 1..12)];
    vec(label, 0..6).prop_filter_map("too long", |labels| Name::from_labels(labels).ok()).boxed()
}

fn data() -> BoxedStrategy<RData> {
    let string = || vec(any::<u8>(), 0..9).prop_map(Vec::into_boxed_slice);
    prop_oneof![
        any::<Ipv4Addr>().prop_map(|address| RData::A(address.into())),
        any::<Ipv6Addr>().prop_map(|address| RData::AAAA(address.into())),
        name().prop_map(|name| RData::CNAME(CNAME(name))),
        name().prop_map(|name| RData::NS(NS(name))),
        name().prop_map(|name| RData::PTR(PTR(name))),
        (any::<u16>(), name()).prop_map(|(number, name)| RData::MX(MX::new(number, name))),
        (any::<u16>(), name()).prop_map(|(number, name)| RData::SRV(SRV::new(1, 2, number, name))),
        (name(), name()).prop_map(|(server, mailbox)| RData::SOA(SOA::new(server, mailbox, 1, 2, 3, 4, 5))),
        (string(), string(), name()).prop_map(|(services, pattern, name)| {
            RData::NAPTR(NAPTR::new(1, 2, (*b"s").into(), services, pattern, name))
        }),
        (0..255_usize).prop_map(|length| RData::TXT(TXT::try_new([vec![0xc0; length]].into_iter()).unwrap())),
        vec(any::<u8>(), 1..20).prop_map(|bytes| RData::Unknown { code: 65_280.into(), rdata: NULL::with(bytes) }),
    ]
    .boxed()
}

pub fn record() -> BoxedStrategy<Record> {
    (name(), any::<u32>(), data()).prop_map(|(name, ttl, data)| Record::from_rdata(name, ttl, data)).boxed()
}

fn edns() -> impl Strategy<Value = Option<Edns>> {
    let option = (select(&[10, 11, 12, 15, 65_001][..]), vec(any::<u8>(), 0..20));
    proptest::option::of((512..2000_u16, any::<bool>(), vec(option, 0..3)).prop_map(|(size, dnssec_ok, options)| {
        let mut edns = Edns::new();
        edns.set_max_payload(size).set_dnssec_ok(dnssec_ok);
        options.into_iter().for_each(|(code, data)| edns.options_mut().insert(EdnsOption::Unknown(code, data)));
        edns
    }))
}

pub fn query() -> BoxedStrategy<Message> {
    let class = select(&[DNSClass::IN, DNSClass::CH][..]);
    let rtype = prop_oneof![1..40_u16, any::<u16>()].prop_map(RecordType::from);
    let draw = (any::<u16>(), any::<[bool; 3]>(), name(), rtype, class, edns());
    let build = |(id, flags, name, rtype, class, edns): (_, [bool; 3], _, _, _, _)| {
        let (mut message, mut question) =
            (Message::new(id, MessageType::Query, OpCode::Query), Query::query(name, rtype));
        let header = &mut message.metadata;
        [header.recursion_desired, header.authentic_data, header.checking_disabled] = flags;
        question.query_class = class;
        (message.queries, message.edns) = (vec![question], edns);
        message
    };
    draw.prop_map(build).boxed()
}

/// A client's query, and an upstream's reply to the same question in lower case.
pub fn exchange() -> BoxedStrategy<(Message, Message)> {
    let rcode = select(&[ResponseCode::NoError, ResponseCode::NXDomain, ResponseCode::Refused][..]);
    let sections = (vec(record(), 0..12), vec(record(), 0..3), vec(record(), 0..4));
    let draw = (query(), rcode, any::<[bool; 3]>(), sections, edns());
    let build = |(query, rcode, flags, sections, edns): (Message, _, [bool; 3], _, _)| {
        let mut reply = Message::error_msg(!query.metadata.id, OpCode::Query, rcode);
        let header = &mut reply.metadata;
        [header.authoritative, header.recursion_available, header.authentic_data] = flags;
        (reply.answers, reply.authorities, reply.additionals) = sections;
        (reply.queries, reply.edns) = (query.queries.clone(), edns);
        reply.queries[0].name = query.queries[0].name.to_lowercase();
        (query, reply)
    };
    draw.prop_map(build).boxed()
}

/// The message's bytes with a few of them changed, and perhaps cut short.
pub fn damaged(message: impl Strategy<Value = Message>) -> impl Strategy<Value = Vec<u8>> {
    let byte = prop_oneof![any::<u8>(), select(&[0, 1, 12, 63, 64, 0xc0, 0xff][..])];
    let cut = proptest::option::weighted(0.2, any::<Index>());
    (message, vec((any::<Index>(), byte), 1..4), cut).prop_map(|(message, changes, cut)| {
        let mut bytes = message.to_vec().unwrap();
        changes.into_iter().for_each(|(place, byte)| *place.get_mut(&mut bytes) = byte);
        bytes.truncate(cut.map_or(usize::MAX, |cut| cut.index(bytes.len())));
        bytes
    })
}

/// The options that a forwarder passes on: all but cookie, keepalive and padding.
pub fn lasting_options(message: &Message) -> Vec<EdnsOption> {
    let options = message.edns.iter().flat_map(|edns| edns.options().as_ref());
    options.filter(|(code, _)| !(10..=12).contains(&u16::from(*code))).map(|(_, option)| option.clone()).collect()
}

pub fn options(message: &Message) -> Vec<EdnsOption> {
    message.edns.iter().flat_map(|edns| edns.options().as_ref()).map(|(_, option)| option.clone()).collect()
}

pub fn scanned(message: &Message) -> doorstep_wire::Query {
    let mut query = doorstep_wire::Query::default();
    query.scan(&message.to_vec().unwrap()).unwrap();
    query
}
