//! The data of a record, from its tokens.

use std::borrow::Cow;
use std::net::{Ipv4Addr, Ipv6Addr};

use domain::base::ParsedName;
use domain::base::iana::SecurityAlgorithm;
use domain::base::rdata::{ComposeRecordData, ParseRecordData};
use domain::base::scan::{ScannerError, StrError};
use domain::base::wire::ParseError;
use domain::dep::octseq::Parser;
use domain::rdata::ZoneRecordData;
use doorstep_wire::{Name, Record, Rtype};

use super::scanner::{Scanned, Tokens};
use super::{Fault, Token, name, name_as_written, rare, seconds};

/// Leaves room for a header, a question and an owner in the longest message.
const MAX_DATA: usize = 64_900;

/// Fills `record.data`. The commonest types are read without allocating, as a template does this for each query.
pub fn read(record: &mut Record, type_token: &Token<'_>, tokens: &[Token<'_>], origin: &Name) -> Result<(), Fault> {
    let is_not = |token: &Token<'_>, what| token.fault(format!("`{}` is no {what} address", token.text));
    let (rtype, data) = (record.rtype, &mut record.data);
    match (rtype, tokens) {
        (Rtype::A, [one]) => data.extend(one.text.parse::<Ipv4Addr>().map_err(|_| is_not(one, "IPv4"))?.octets()),
        (Rtype::AAAA, [one]) => data.extend(one.text.parse::<Ipv6Addr>().map_err(|_| is_not(one, "IPv6"))?.octets()),
        (Rtype::CNAME | Rtype::NS, [one]) => data.extend_from_slice(name(one, origin)?.as_wire()),
        // People read these names, as those of printers in service discovery.
        (Rtype::PTR, [one]) => *data = name_as_written(one, origin)?,
        (Rtype::SOA, [server, mailbox, timers @ ..]) if timers.len() == 5 && !server.opens_raw_data() => {
            data.extend_from_slice(name(server, origin)?.as_wire());
            data.extend_from_slice(name(mailbox, origin)?.as_wire());
            for timer in timers {
                data.extend(seconds(timer)?.to_be_bytes());
            }
        }
        _ => *data = read_any(rtype, type_token, tokens, origin)?.into(),
    }
    Ok(())
}

fn read_any(rtype: Rtype, type_token: &Token<'_>, tokens: &[Token<'_>], origin: &Name) -> Result<Vec<u8>, Fault> {
    let too_long = || type_token.fault(format!("this {rtype} record is longer than a message"));
    if tokens.iter().map(|token| token.text.len()).sum::<usize>() > 4 * MAX_DATA {
        return Err(too_long());
    }
    let model = model(rtype);
    let algorithm = named_algorithm(model.unwrap_or(rtype), tokens);
    let mut tokens = Cow::Borrowed(tokens);
    if let Some((position, number)) = &algorithm {
        tokens.to_mut()[*position].text = number;
    }
    let mut scanner = Tokens { rest: &tokens, last: type_token, origin };
    let scanned = if tokens.first().is_some_and(Token::opens_raw_data) {
        scan(rtype, &mut scanner).and_then(|data| check(rtype, data))
    } else if let Some(model) = model {
        scan(model, &mut scanner)
    } else if let Some(read) = rare::reader(rtype) {
        read(&mut scanner)
    } else {
        let fault = type_token.fault(format!(r"{rtype} data is supported only in the form `\# LENGTH HEX`"));
        return Err(Fault { is_only_here: rtype.to_mnemonic_str().is_some(), ..fault });
    };
    let scanned = scanned.and_then(|data| scanner.take().map_or(Ok(data), |_| Err(StrError::trailing_tokens())));
    let data = scanned.map_err(|why| scanner.last.fault(format!("bad {rtype} record: {why}")))?;
    if data.len() > MAX_DATA { Err(too_long()) } else { Ok(data) }
}

/// A type that the `domain` crate reads, and whose data is written and sent like that of `rtype`.
fn model(rtype: Rtype) -> Option<Rtype> {
    Some(match rtype {
        Rtype::AVC | Rtype::GPOS | Rtype::ISDN | Rtype::NINFO | Rtype::RESINFO | Rtype::SPF | Rtype::X25 => Rtype::TXT,
        Rtype::AFSDB | Rtype::KX | Rtype::LP | Rtype::RT => Rtype::MX,
        Rtype::CDNSKEY | Rtype::KEY => Rtype::DNSKEY,
        Rtype::CDS | Rtype::DLV | Rtype::TA => Rtype::DS,
        Rtype::DHCID => Rtype::OPENPGPKEY,
        Rtype::SMIMEA => Rtype::TLSA,
        // `domain` tells the types that it knows by trying to parse them.
        _ if matches!(parse(rtype, &mut Parser::from_ref(&[])), Ok(Some(ZoneRecordData::Unknown(_)))) => return None,
        _ => rtype,
    })
}

/// The position and the number of an algorithm that is written as a name (RFC 4034, appendix A.1).
fn named_algorithm(rtype: Rtype, tokens: &[Token<'_>]) -> Option<(usize, String)> {
    let position = match rtype {
        Rtype::DS | Rtype::RRSIG => 1,
        Rtype::DNSKEY | Rtype::CERT => 2,
        _ => return None,
    };
    let algorithm = SecurityAlgorithm::from_mnemonic(tokens.get(position)?.text.as_bytes())?;
    Some((position, algorithm.to_int().to_string()))
}

fn scan(rtype: Rtype, tokens: &mut Tokens<'_>) -> Scanned<Vec<u8>> {
    let mut data = Vec::new();
    let Ok(()) = ZoneRecordData::scan(rtype, tokens)?.compose_rdata(&mut data);
    Ok(data)
}

type Parsed<'a> = ZoneRecordData<&'a [u8], ParsedName<&'a [u8]>>;

fn parse<'a>(rtype: Rtype, parser: &mut Parser<'a, [u8]>) -> Result<Option<Parsed<'a>>, ParseError> {
    Parsed::parse_rdata(rtype, parser)
}

/// A client drops a whole reply for one record whose data does not fit its type.
fn check(rtype: Rtype, data: Vec<u8>) -> Scanned<Vec<u8>> {
    let mut parser = Parser::from_ref(data.as_slice());
    let fits = parse(model(rtype).unwrap_or(rtype), &mut parser).is_ok() && parser.remaining() == 0;
    if fits { Ok(data) } else { Err(StrError::custom("these bytes are no data of this type")) }
}
