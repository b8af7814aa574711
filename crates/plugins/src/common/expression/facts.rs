//! The functions that tell something about the query.

use doorstep_server::{Request, Transport};

use super::Kind::{self, Bool, Int, Text};
use super::Value;
use crate::common::records::class_name;

pub struct Fact {
    pub name: &'static str,
    pub kind: Kind,
    pub of: fn(&Request) -> Value<'static>,
}

pub fn find(name: &str) -> Option<&'static Fact> {
    FACTS.iter().find(|fact| fact.name == name)
}

const fn fact(name: &'static str, kind: Kind, of: fn(&Request) -> Value<'static>) -> Fact {
    Fact { name, kind, of }
}

static FACTS: [Fact; 13] = [
    fact("bufsize", Int, |request| {
        Value::Int(if request.transport == Transport::Tcp { 65_535 } else { request.query.udp_size() as i64 })
    }),
    fact("class", Text, |request| {
        let class = request.query.question.class;
        class_name(class).map_or_else(|| Value::text(class.to_string()), Value::text)
    }),
    fact("client_ip", Text, |request| Value::text(request.client.ip().to_string())),
    fact("do", Bool, |request| Value::Bool(request.query.dnssec_ok())),
    fact("id", Int, |request| Value::Int(request.query.id().into())),
    fact("name", Text, |request| {
        let mut text = String::with_capacity(request.name().as_wire().len());
        request.name().write_text(&mut text);
        Value::text(text)
    }),
    // Other opcodes are turned away before a block is chosen.
    fact("opcode", Int, |_| Value::Int(0)),
    fact("port", Text, |request| Value::text(request.client.port().to_string())),
    fact("proto", Text, |request| Value::text(request.transport.name())),
    fact("server_ip", Text, |request| Value::text(request.local.ip().to_string())),
    fact("server_port", Text, |request| Value::text(request.local.port().to_string())),
    fact("size", Int, |request| Value::Int(request.query.received_len() as i64)),
    fact("type", Text, |request| {
        request.rtype().to_mnemonic_str().map_or_else(|| Value::text(request.rtype().to_string()), Value::text)
    }),
];
