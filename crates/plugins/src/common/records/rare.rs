//! The data of types that zones have now and then, and that the `domain` crate does not read.

use std::str::FromStr;

use domain::base::scan::{Scanner, ScannerError, StrError};
use domain::rdata::dnssec::RtypeBitmap;
use domain::utils::{base16, base64};
use doorstep_wire::Rtype;

use super::scanner::{Scanned, Tokens};

type Reader = fn(&mut Tokens<'_>) -> Scanned<Vec<u8>>;

pub fn reader(rtype: Rtype) -> Option<Reader> {
    Some(match rtype {
        Rtype::CERT => certificate,
        Rtype::CSYNC => |tokens| {
            let (serial, flags) = (number::<u32>(tokens)?.to_be_bytes(), number::<u16>(tokens)?.to_be_bytes());
            Ok([&serial[..], &flags, RtypeBitmap::scan(tokens)?.as_slice()].concat())
        },
        Rtype::EUI48 => |tokens| hardware_address(tokens, 6),
        Rtype::EUI64 => |tokens| hardware_address(tokens, 8),
        Rtype::LOC => location,
        Rtype::URI => |tokens| {
            let (priority, weight) = (number::<u16>(tokens)?.to_be_bytes(), number::<u16>(tokens)?.to_be_bytes());
            Ok([&priority[..], &weight, &tokens.bytes()?].concat())
        },
        _ => return None,
    })
}

fn number<T: FromStr>(tokens: &mut Tokens<'_>) -> Scanned<T> {
    tokens.take()?.text.parse().map_err(|_| StrError::custom("this is no number that fits here"))
}

/// RFC 4398, section 2.2.
fn certificate(tokens: &mut Tokens<'_>) -> Scanned<Vec<u8>> {
    let names = (1..).zip(["PKIX", "SPKI", "PGP", "IPKIX", "ISPKI", "IPGP", "ACPKIX", "IACPKIX"]);
    let written = tokens.take()?.text;
    let named = names.chain([(253, "URI"), (254, "OID")]).find(|(_, name)| *name == written).map(|(kind, _)| kind);
    let kind: u16 = named.or(written.parse().ok()).ok_or(StrError::custom("this is no type of certificate"))?;
    let (key_tag, algorithm) = (number::<u16>(tokens)?, number::<u8>(tokens)?);
    let content = tokens.convert_entry(base64::SymbolConverter::new())?;
    Ok([&kind.to_be_bytes()[..], &key_tag.to_be_bytes(), &[algorithm], &content].concat())
}

/// RFC 7043, section 3.2.
fn hardware_address(tokens: &mut Tokens<'_>, length: usize) -> Scanned<Vec<u8>> {
    let bytes = base16::decode_vec(&tokens.take()?.text.replace('-', "")).ok();
    bytes.filter(|bytes| bytes.len() == length).ok_or(StrError::custom("this is no address of its length"))
}

/// RFC 1876, sections 2 and 3.
fn location(tokens: &mut Tokens<'_>) -> Scanned<Vec<u8>> {
    const BELOW_SEA: f64 = 100_000.0;
    let (latitude, longitude) = (angle(tokens, ["N", "S"], 90.0)?, angle(tokens, ["E", "W"], 180.0)?);
    let altitude = ((metres(tokens, -BELOW_SEA, 42_849_672.95)? + BELOW_SEA) * 100.0).round() as u32;
    // The version, then the size and the two precisions.
    let mut data = vec![0];
    for default in [1.0, 10_000.0, 10.0] {
        let length = if tokens.continues() { metres(tokens, 0.0, 90_000_000.0)? } else { default };
        let centimetres = (length * 100.0).round() as u64;
        let power = centimetres.checked_ilog10().unwrap_or(0);
        data.push(((centimetres / 10u64.pow(power)) as u8) << 4 | power as u8);
    }
    data.extend([latitude, longitude, altitude].map(u32::to_be_bytes).as_flattened());
    Ok(data)
}

/// Degrees, perhaps minutes and seconds, and a side, as thousandths of a second from 2^31.
fn angle(tokens: &mut Tokens<'_>, sides: [&str; 2], most: f64) -> Scanned<u32> {
    let side_of = |text: &str| sides.iter().position(|side| side.eq_ignore_ascii_case(text));
    let mut degrees: f64 = number(tokens)?;
    for parts in [60.0, 3600.0] {
        if tokens.rest.first().is_some_and(|token| side_of(token.text).is_none()) {
            degrees += number::<f64>(tokens)? / parts;
        }
    }
    let side = side_of(tokens.take()?.text).filter(|_| (0.0..=most).contains(&degrees));
    let (equator, offset) = (1 << 31, (degrees * 3_600_000.0).round() as u32);
    side.map(|side| [equator + offset, equator - offset][side]).ok_or(StrError::custom("this ends no valid angle"))
}

fn metres(tokens: &mut Tokens<'_>, least: f64, most: f64) -> Scanned<f64> {
    let length = tokens.take()?.text.trim_end_matches(['m', 'M']).parse().ok();
    length.filter(|length| (least..=most).contains(length)).ok_or(StrError::custom("this is no length that fits here"))
}
