//! The data of a record, from its tokens.

use std::net::{Ipv4Addr, Ipv6Addr};

use domain::base::CharStr;
use domain::base::rdata::ComposeRecordData;
use domain::base::scan::{ConvertSymbols, EntrySymbol, Scanner, ScannerError, StrError, Symbol, Symbols};
use domain::dep::octseq::Str;
use domain::rdata::ZoneRecordData;
use doorstep_wire::{Name, Record, Rtype};

use super::{Fault, Token, name, seconds};

/// Leaves room for a header, a question and an owner in the longest message.
const MAX_DATA: usize = 64_900;

/// Fills `record.data`. The commonest types are read without allocating, as a template does this for each query.
pub fn read(record: &mut Record, type_token: &Token<'_>, tokens: &[Token<'_>], origin: &Name) -> Result<(), Fault> {
    let is_not = |token: &Token<'_>, what| token.fault(format!("`{}` is no {what} address", token.text));
    let (rtype, data) = (record.rtype, &mut record.data);
    match (rtype, tokens) {
        (Rtype::A, [one]) => data.extend(one.text.parse::<Ipv4Addr>().map_err(|_| is_not(one, "IPv4"))?.octets()),
        (Rtype::AAAA, [one]) => data.extend(one.text.parse::<Ipv6Addr>().map_err(|_| is_not(one, "IPv6"))?.octets()),
        (Rtype::CNAME | Rtype::NS | Rtype::PTR, [one]) => data.extend_from_slice(name(one, origin)?.as_wire()),
        (Rtype::SOA, [server, mailbox, timers @ ..]) if timers.len() == 5 && server.text != r"\#" => {
            data.extend_from_slice(name(server, origin)?.as_wire());
            data.extend_from_slice(name(mailbox, origin)?.as_wire());
            for timer in timers {
                data.extend(seconds(timer)?.to_be_bytes());
            }
        }
        _ => {
            let mut scanner = Tokens { rest: tokens, last: type_token, origin };
            let scanned = scanner.data(if rtype == Rtype::SPF { Rtype::TXT } else { rtype });
            *data = scanned.map_err(|why| scanner.last.fault(format!("bad {rtype} record: {why}")))?.into();
        }
    }
    Ok(())
}

struct Tokens<'a> {
    rest: &'a [Token<'a>],
    /// The token to blame.
    last: &'a Token<'a>,
    origin: &'a Name,
}

type Scanned<T> = Result<T, StrError>;

impl<'a> Tokens<'a> {
    fn data(&mut self, rtype: Rtype) -> Scanned<Vec<u8>> {
        if self.rest.iter().map(|token| token.text.len()).sum::<usize>() > 4 * MAX_DATA {
            return Err(StrError::custom("it is longer than a message"));
        }
        let scanned = ZoneRecordData::scan(rtype, self)?;
        if self.take().is_ok() {
            return Err(StrError::trailing_tokens());
        }
        let mut data = Vec::new();
        let Ok(()) = scanned.compose_rdata(&mut data);
        if data.len() > MAX_DATA { Err(StrError::custom("it is longer than a message")) } else { Ok(data) }
    }

    fn take(&mut self) -> Scanned<&'a Token<'a>> {
        (self.last, self.rest) = self.rest.split_first().ok_or_else(|| StrError::custom("a field is missing"))?;
        Ok(self.last)
    }

    /// The next token's bytes, without its escapes and the quotes inside it.
    fn bytes(&mut self) -> Scanned<Vec<u8>> {
        let mut bytes = Vec::new();
        self.scan_symbols(|symbol| {
            match symbol {
                Symbol::Char('"') => {}
                Symbol::Char(plain) => bytes.extend_from_slice(plain.encode_utf8(&mut [0; 4]).as_bytes()),
                Symbol::SimpleEscape(byte) | Symbol::DecimalEscape(byte) => bytes.push(byte),
            }
            Ok(())
        })?;
        Ok(bytes)
    }

    fn convert<S: From<Symbol>>(&mut self, count: usize, mut by: impl ConvertSymbols<S, StrError>) -> Scanned<Vec<u8>> {
        let mut bytes = Vec::new();
        for _ in 0..count {
            self.scan_symbols(|symbol| by.process_symbol(symbol.into()).map(|part| bytes.extend(part.unwrap_or(&[]))))?;
        }
        bytes.extend(by.process_tail()?.unwrap_or(&[]));
        Ok(bytes)
    }
}

impl Scanner for Tokens<'_> {
    type Octets = Vec<u8>;
    type OctetsBuilder = Vec<u8>;
    type Name = domain::base::Name<Vec<u8>>;
    type Error = StrError;

    fn has_space(&self) -> bool {
        true
    }

    fn continues(&mut self) -> bool {
        !self.rest.is_empty()
    }

    fn scan_symbols<F: FnMut(Symbol) -> Scanned<()>>(&mut self, mut op: F) -> Scanned<()> {
        let mut characters = self.take()?.text.chars();
        while let Some(symbol) = Symbol::from_chars(&mut characters).map_err(|why| StrError::custom(why.as_str()))? {
            op(symbol)?;
        }
        Ok(())
    }

    fn scan_entry_symbols<F: FnMut(EntrySymbol) -> Scanned<()>>(&mut self, mut op: F) -> Scanned<()> {
        while self.continues() {
            self.scan_symbols(|symbol| op(symbol.into()))?;
            op(EntrySymbol::EndOfToken)?;
        }
        Ok(())
    }

    fn convert_token<C: ConvertSymbols<Symbol, StrError>>(&mut self, convert: C) -> Scanned<Vec<u8>> {
        self.convert(1, convert)
    }

    fn convert_entry<C: ConvertSymbols<EntrySymbol, StrError>>(&mut self, convert: C) -> Scanned<Vec<u8>> {
        self.convert(self.rest.len(), convert)
    }

    fn scan_octets(&mut self) -> Scanned<Vec<u8>> {
        self.bytes()
    }

    fn scan_svcb_octets(&mut self) -> Scanned<Vec<u8>> {
        self.bytes()
    }

    fn scan_ascii_str<F: FnOnce(&str) -> Scanned<T>, T>(&mut self, op: F) -> Scanned<T> {
        op(Some(self.take()?.text).filter(|text| text.is_ascii()).ok_or_else(|| StrError::custom("it is not ASCII"))?)
    }

    /// Letter case is kept, since the signature of an NSEC record covers it (RFC 6840, section 5.1).
    fn scan_name(&mut self) -> Scanned<Self::Name> {
        let (token, bad) = (self.take()?, || StrError::custom("this is no name"));
        let mut wire = name(token, self.origin).map_err(|_| bad())?.as_wire().to_vec();
        for (byte, symbol) in wire[1..].iter_mut().zip(Symbols::new(token.text.chars())) {
            *byte = symbol.into_octet().ok().filter(|written| written.eq_ignore_ascii_case(byte)).unwrap_or(*byte);
        }
        Self::Name::from_octets(wire).map_err(|_| bad())
    }

    fn scan_charstr(&mut self) -> Scanned<CharStr<Vec<u8>>> {
        CharStr::from_octets(self.bytes()?).map_err(|_| StrError::custom("a string is longer than 255 bytes"))
    }

    fn scan_string(&mut self) -> Scanned<Str<Vec<u8>>> {
        Str::from_utf8(self.bytes()?).map_err(|_| StrError::custom("it is not UTF-8"))
    }

    /// As in CoreDNS, a string of over 255 bytes, such as a DKIM key, becomes several.
    fn scan_charstr_entry(&mut self) -> Scanned<Vec<u8>> {
        let mut strings = Vec::new();
        while strings.is_empty() || self.continues() {
            strings.extend(Record::txt(Name::root(), 0, &self.bytes()?).data);
        }
        Ok(strings)
    }

    fn scan_opt_unknown_marker(&mut self) -> Scanned<bool> {
        Ok(self.rest.first().is_some_and(|token| token.text == r"\#" && !token.quoted) && self.take().is_ok())
    }

    fn octets_builder(&mut self) -> Scanned<Vec<u8>> {
        Ok(Vec::new())
    }
}
