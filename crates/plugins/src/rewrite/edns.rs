//! `edns0` rules: change the options that go upstream.

use std::net::IpAddr;

use doorstep_server::{Link, Request};
use doorstep_wire::{Answer, Edns, OptionCode, split_frame, write_frame};
use smallvec::SmallVec;

use super::rule::Effect;

/// For a client that sent no OPT record. `forward` lowers it to what is safe on its path.
const ADDED_EDNS: Edns = Edns { udp_size: 4096, dnssec_ok: false };

type Bytes = SmallVec<[u8; 64]>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verb {
    Set,
    /// Only if the option is absent.
    Append,
    /// Only if it is present.
    Replace,
    Unset,
}

#[derive(Clone)]
pub enum Data {
    Fixed(Vec<u8>),
    Variable(fn(&Request) -> Bytes),
    Metadata(String),
    /// The lengths of the client's prefix.
    Subnet {
        v4: u8,
        v6: u8,
    },
}

pub const VARIABLES: [(&str, Data); 7] = [
    ("{qname}", Data::Variable(|request| request.name().to_string().as_bytes().into())),
    ("{qtype}", Data::Variable(|request| Bytes::from_slice(&request.rtype().to_int().to_be_bytes()))),
    ("{client_ip}", Data::Variable(|request| octets(request.client.ip()))),
    ("{client_port}", Data::Variable(|request| Bytes::from_slice(&request.client.port().to_be_bytes()))),
    ("{protocol}", Data::Variable(|request| request.transport.name().as_bytes().into())),
    ("{server_ip}", Data::Variable(|request| octets(request.local.ip()))),
    ("{server_port}", Data::Variable(|request| Bytes::from_slice(&request.local.port().to_be_bytes()))),
];

pub struct OptionEdit {
    pub verb: Verb,
    pub code: OptionCode,
    pub data: Data,
    pub reverts: bool,
}

impl OptionEdit {
    /// Whether it applies to every query.
    pub fn is_unconditional(&self) -> bool {
        matches!(self.verb, Verb::Set | Verb::Unset) && !matches!(self.data, Data::Metadata(_))
    }

    pub fn apply(&self, request: &mut Request, link: Link<'_>) -> Effect {
        let old = request.query.options.get(self.code).map(Bytes::from_slice);
        let new = match (self.verb, &old) {
            (Verb::Append, Some(_)) | (Verb::Replace, None) => return Effect::None,
            (Verb::Unset, _) => None,
            _ => match self.data(request, link) {
                None => return Effect::None,
                data => data,
            },
        };
        if let Some(old) = &old {
            self.remove(old, request);
        }
        if let Some(new) = new {
            self.add(&new, request);
        }
        if !self.reverts {
            return Effect::Final;
        }
        Effect::Review(old.map(|old| {
            let at = request.set_aside.len();
            write_frame(&mut request.set_aside, |out| out.extend_from_slice(&old));
            at
        }))
    }

    fn data(&self, request: &Request, link: Link<'_>) -> Option<Bytes> {
        Some(match &self.data {
            Data::Fixed(data) => Bytes::from_slice(data),
            Data::Variable(read) => read(request),
            Data::Metadata(label) => link.metadata(request, label).filter(|value| !value.is_empty())?.as_bytes().into(),
            Data::Subnet { v4, v6 } => match request.client.ip() {
                address @ IpAddr::V4(_) => subnet(1, address, *v4),
                address @ IpAddr::V6(_) => subnet(2, address, *v6),
            },
        })
    }

    fn remove(&self, old: &[u8], request: &mut Request) {
        request.query.options.retain(|code| code != self.code);
        request.has_own_subnet &= self.code != OptionCode::CLIENT_SUBNET;
        // An earlier rule may have added it, and the cache's key must name just what goes upstream.
        if let Some(range) = request.find_in_variant(self.code, old) {
            request.variant.drain(range);
        }
    }

    fn add(&self, data: &[u8], request: &mut Request) {
        if !request.query.options.push(self.code, data) {
            // A client must not be able to crowd the option out, so its own give way.
            request.drop_client_options();
            if !request.query.options.push(self.code, data) {
                return;
            }
        }
        write_option(self.code, data, &mut request.variant);
        request.query.edns.get_or_insert(ADDED_EDNS);
    }

    /// Where the answer echoes the option, takes it out, or puts back the value at the front of `set_aside`.
    pub fn revert(&self, set_aside: Option<&[u8]>, answer: &mut Answer) {
        if answer.options.get(self.code).is_some() {
            answer.options.retain(|code| code != self.code);
            if let Some((old, _)) = set_aside.and_then(split_frame) {
                answer.options.push(self.code, old);
            }
        }
    }

    pub fn describe(&self, request: &Request) -> String {
        match request.query.options.get(self.code) {
            None => format!("sends no EDNS option {} upstream", self.code.0),
            Some(data) => format!("sends EDNS option {} upstream, with the bytes {data:02x?}", self.code.0),
        }
    }
}

fn write_option(code: OptionCode, data: &[u8], out: &mut Vec<u8>) {
    out.extend_from_slice(&code.0.to_be_bytes());
    write_frame(out, |out| out.extend_from_slice(data));
}

fn octets(address: IpAddr) -> Bytes {
    match address {
        IpAddr::V4(v4) => Bytes::from_slice(&v4.octets()),
        IpAddr::V6(v6) => Bytes::from_slice(&v6.octets()),
    }
}

/// RFC 7871, section 6: the address is cut to the prefix, and padded with zero bits.
fn subnet(family: u8, address: IpAddr, prefix: u8) -> Bytes {
    let mut data = Bytes::from_slice(&[0, family, prefix, 0]);
    data.extend_from_slice(&octets(address)[..usize::from(prefix.div_ceil(8))]);
    if let Some(last) = data[4..].last_mut() {
        *last &= 0xff << (prefix.next_multiple_of(8) - prefix);
    }
    data
}
