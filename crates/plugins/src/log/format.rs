//! A line's format, compiled to a list of pieces. Writing one avoids `std::fmt`, which would triple its cost.

use std::fmt::{Display, Write};
use std::net::IpAddr;
use std::time::Duration;

use doorstep_server::logging::Printable;
use doorstep_server::{Link, Request, Transport};
use doorstep_wire::{Answer, Class, Flag, MAX_MESSAGE};

use super::class::classify;

const COMMON: &str = r#"{remote}:{port} - {>id} "{type} {class} {name} {proto} {size} {>do} {>bufsize}" {rcode} {>rflags} {rsize} {duration}"#;

/// Stands for a value that there is not.
const ABSENT: &str = "-";

type Field = fn(&Request, &Answer, &mut String);

const FIELDS: [(&str, Field); 18] = [
    ("{type}", |request, _, out| mnemonic(request.rtype().to_mnemonic_str(), request.rtype(), out)),
    ("{name}", |request, _, out| request.name().write_text(out)),
    ("{class}", |request, _, out| match request.query.question.class {
        // As in CoreDNS, where `ANY` stands only for the type.
        Class::ANY => out.push_str("CLASS255"),
        class => mnemonic(class.to_mnemonic_str(), class, out),
    }),
    ("{proto}", |request, _, out| out.push_str(request.transport.name())),
    ("{remote}", |request, _, out| address(request.client.ip(), out)),
    ("{local}", |request, _, out| address(request.local.ip(), out)),
    ("{port}", |request, _, out| number(request.client.port(), out)),
    ("{size}", |request, _, out| number(request.query.received_len(), out)),
    ("{duration}", |request, _, out| seconds(request.received().elapsed(), out)),
    ("{rcode}", |request, answer, out| match request.silenced {
        true => out.push_str(ABSENT),
        false => mnemonic(answer.rcode().name(), answer.rcode().0, out),
    }),
    ("{rsize}", |request, answer, out| number(if request.silenced { 0 } else { full_size(request, answer) }, out)),
    ("{>rflags}", flags),
    ("{>bufsize}", |request, _, out| {
        number(if request.transport == Transport::Tcp { MAX_MESSAGE } else { request.query.udp_size() }, out)
    }),
    ("{>do}", |request, _, out| out.push_str(if request.query.dnssec_ok() { "true" } else { "false" })),
    ("{>id}", |request, _, out| number(request.query.id(), out)),
    // Only standard queries reach a chain.
    ("{>opcode}", |_, _, out| out.push('0')),
    ("{/log/class}", |request, answer, out| out.push_str(classify(request, answer).0.name())),
    ("{/log/type}", |request, answer, out| out.push_str(classify(request, answer).1)),
];

pub fn placeholders() -> impl Iterator<Item = &'static str> {
    FIELDS.iter().map(|(name, _)| *name).chain(["{common}", "{combined}"])
}

enum Value {
    Field(Field),
    Metadata(String),
}

pub struct Format {
    /// Each value, behind the text that leads up to it.
    pieces: Vec<(String, Value)>,
    tail: String,
}

impl Format {
    /// Braces around anything else than a placeholder stay text, as JSON needs. `unknown` is shown each such pair.
    pub fn compile(text: &str, mut unknown: impl FnMut(&str)) -> Format {
        let text = text.replace("{combined}", r#"{common} "{>opcode}""#).replace("{common}", COMMON);
        // Tabs may separate columns, but nothing may break the line.
        let text = text.split('\t').map(|column| Printable(column).to_string()).collect::<Vec<_>>().join("\t");
        let (mut pieces, mut tail) = (Vec::new(), "[INFO] ".to_owned());
        for part in text.split_inclusive('}') {
            let (before, braced) = part.split_at(part.rfind('{').filter(|_| part.ends_with('}')).unwrap_or(part.len()));
            tail.push_str(before);
            let value = match FIELDS.iter().find(|(name, _)| *name == braced) {
                Some((_, field)) => Value::Field(*field),
                None if braced.starts_with("{/") => Value::Metadata(braced[2..braced.len() - 1].to_owned()),
                None => {
                    unknown(braced);
                    tail.push_str(braced);
                    continue;
                }
            };
            pieces.push((std::mem::take(&mut tail), value));
        }
        Format { pieces, tail }
    }

    pub fn write(&self, request: &Request, answer: &Answer, link: Link<'_>, out: &mut String) {
        for (text, value) in &self.pieces {
            out.push_str(text);
            match value {
                Value::Field(field) => field(request, answer, out),
                Value::Metadata(label) => match link.metadata(request, label) {
                    Some(value) => display(Printable(value), out),
                    None => out.push_str(ABSENT),
                },
            }
        }
        out.push_str(&self.tail);
    }
}

fn display(value: impl Display, out: &mut String) {
    write!(out, "{value}").expect("a string takes all text");
}

fn mnemonic(known: Option<&str>, otherwise: impl Display, out: &mut String) {
    match known {
        Some(name) => out.push_str(name),
        None => display(otherwise, out),
    }
}

fn number(value: impl itoa::Integer, out: &mut String) {
    out.push_str(itoa::Buffer::new().format(value));
}

fn address(address: IpAddr, out: &mut String) {
    match address {
        IpAddr::V4(v4) => {
            for octet in v4.octets() {
                number(octet, out);
                out.push('.');
            }
            out.pop();
        }
        IpAddr::V6(v6) => display(format_args!("[{v6}]"), out),
    }
}

fn seconds(time: Duration, out: &mut String) {
    number(time.as_secs(), out);
    if time.subsec_nanos() > 0 {
        out.push('.');
        // The added digit keeps the leading zeros.
        out.push_str(itoa::Buffer::new().format(1_000_000_000 + time.subsec_nanos())[1..].trim_end_matches('0'));
    }
    out.push('s');
}

/// As in CoreDNS, an OPT record counts only if it came with the answer, and `cache` drops the upstream's.
fn full_size(request: &Request, answer: &Answer) -> usize {
    let is_relayed = request.upstream.is_some() && request.error.is_none() && !request.will_be_stored;
    let has_own_opt = is_relayed || !answer.options.is_empty();
    answer.compression_gain() + if has_own_opt { answer.reply_len(&request.query) } else { answer.as_bytes().len() }
}

fn flags(request: &Request, answer: &Answer, out: &mut String) {
    if request.silenced {
        return out.push_str(ABSENT);
    }
    let mut flags = answer.reply_flags(&request.query);
    if request.truncates(answer) {
        flags.set(Flag::Truncated, true);
    }
    for (index, (name, _)) in Flag::NAMED.iter().filter(|(_, flag)| flags.has(*flag)).enumerate() {
        out.extend((index > 0).then_some(','));
        out.push_str(name);
    }
}
