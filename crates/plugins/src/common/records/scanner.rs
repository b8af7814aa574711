//! Hands a record's tokens to the `domain` crate.

use domain::base::CharStr;
use domain::base::scan::{ConvertSymbols, EntrySymbol, Scanner, ScannerError, StrError, Symbol};
use domain::dep::octseq::Str;
use doorstep_wire::{Name, Record};

use super::{Token, name_as_written};

pub struct Tokens<'a> {
    pub rest: &'a [Token<'a>],
    /// The token to blame.
    pub last: &'a Token<'a>,
    pub origin: &'a Name,
}

pub type Scanned<T> = Result<T, StrError>;

impl<'a> Tokens<'a> {
    pub fn take(&mut self) -> Scanned<&'a Token<'a>> {
        (self.last, self.rest) = self.rest.split_first().ok_or_else(|| StrError::custom("a field is missing"))?;
        Ok(self.last)
    }

    /// The next token's bytes, without its escapes and the quotes inside it.
    pub fn bytes(&mut self) -> Scanned<Vec<u8>> {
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
        let wire = name_as_written(self.take()?, self.origin).ok();
        wire.and_then(|wire| Self::Name::from_octets(wire.into_vec()).ok()).ok_or(StrError::custom("this is no name"))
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
        Ok(self.rest.first().is_some_and(Token::opens_raw_data) && self.take().is_ok())
    }

    fn octets_builder(&mut self) -> Scanned<Vec<u8>> {
        Ok(Vec::new())
    }
}
