//! Records as text, for zone files and templates.
//!
//! The `domain` crate reads the data of most types. Its own zone reader takes neither TTLs with units, nor `@` in data,
//! nor `$GENERATE`, and does not say where a record stands, so the lines around the data are read here.

mod data;
mod lexer;
mod rare;
mod scanner;
#[cfg(test)]
mod tests;

use std::ops::Range;

use domain::base::scan::Symbols;
use doorstep_wire::{Class, Name, Record, Rtype};
pub use lexer::{Entry, Lexer, Token};
use smallvec::SmallVec;

/// What is wrong with some bytes of the text.
#[derive(Debug)]
pub struct Fault {
    pub range: Range<usize>,
    pub message: String,
    /// CoreDNS reads this.
    pub is_only_here: bool,
}

impl Fault {
    fn new(range: Range<usize>, message: impl Into<String>) -> Fault {
        Fault { range, message: message.into(), is_only_here: false }
    }
}

/// What a record takes from the lines before it.
#[derive(Clone)]
pub struct Context {
    pub origin: Name,
    /// From `$TTL`.
    pub default_ttl: Option<u32>,
    last_ttl: u32,
    last_owner: Option<Name>,
}

impl Context {
    pub fn new(origin: Name) -> Context {
        Context { origin, default_ttl: None, last_ttl: 0, last_owner: None }
    }

    pub fn record(&mut self, entry: &Entry<'_>) -> Result<Record, Fault> {
        let (first, mut rest) = (&entry.tokens[0], entry.tokens.iter());
        let name = if entry.indented {
            self.last_owner
                .clone()
                .ok_or_else(|| first.fault("the first record must begin with a name, not a space"))?
        } else {
            rest.next();
            self.last_owner.insert(name(first, &self.origin)?).clone()
        };
        let (mut ttl, mut class) = (None, None);
        let (rtype, type_token) = loop {
            let token = rest.next().ok_or_else(|| first.fault("the record has no type"))?;
            if ttl.is_none() && token.text.starts_with(|c: char| c.is_ascii_digit()) {
                self.last_ttl = *ttl.insert(seconds(token)?);
            } else if let (None, Some(found)) = (class, parse_class(token.text)) {
                class = Some(found);
            } else {
                let rtype = token.text.parse::<Rtype>();
                break (rtype.map_err(|_| token.fault(format!("`{}` is no record type", token.text)))?, token);
            }
        };
        let ttl = ttl.or(self.default_ttl).unwrap_or(self.last_ttl);
        let mut record = Record { class: class.unwrap_or(Class::IN), ..Record::new(name, rtype, ttl, &[]) };
        data::read(&mut record, type_token, rest.as_slice(), &self.origin)?;
        Ok(record)
    }
}

/// The first record of `text`, whose names need no final dot. `None` if it is blank.
pub fn parse_one(text: &str) -> Result<Option<Record>, Fault> {
    let (entry, mut context) = (Lexer::new(text).entry()?, Context { last_ttl: 3600, ..Context::new(Name::root()) });
    entry.map(|entry| context.record(&Entry { indented: false, ..entry })).transpose()
}

pub fn name(token: &Token<'_>, origin: &Name) -> Result<Name, Fault> {
    if token.text == "@" {
        return Ok(origin.clone());
    }
    let before_dot = token.text.strip_suffix('.');
    let is_absolute = before_dot.is_some_and(|text| (text.len() - text.trim_end_matches('\\').len()) % 2 == 0);
    let complete =
        |name: Name| if is_absolute || origin.is_root() { Ok(name) } else { Name::under(name.labels(), origin) };
    token.text.parse().and_then(complete).map_err(|why| token.fault(format!("`{}` is no name: {why}", token.text)))
}

/// The wire form of [`name`], with the letter case of the text.
fn name_as_written(token: &Token<'_>, origin: &Name) -> Result<SmallVec<[u8; 80]>, Fault> {
    let mut wire = SmallVec::from_slice(name(token, origin)?.as_wire());
    // The text runs one byte behind the wire form.
    for (byte, symbol) in wire[1..].iter_mut().zip(Symbols::new(token.text.bytes().map(char::from))) {
        *byte = symbol.into_octet().ok().filter(|written| written.eq_ignore_ascii_case(byte)).unwrap_or(*byte);
    }
    Ok(wire)
}

/// A number of seconds, perhaps with units as in `1h30m`.
pub fn seconds(token: &Token<'_>) -> Result<u32, Fault> {
    let part = |part: &str| {
        let digits = part.trim_end_matches(|c: char| c.is_ascii_alphabetic());
        let unit = match part[digits.len()..].bytes().next().map(|unit| unit.to_ascii_lowercase()) {
            None | Some(b's') => 1,
            Some(b'm') => 60,
            Some(b'h') => 3600,
            Some(b'd') => 86_400,
            Some(b'w') => 604_800,
            _ => return None,
        };
        digits.parse::<u32>().ok()?.checked_mul(unit)
    };
    let mut parts = token.text.split_inclusive(|c: char| c.is_ascii_alphabetic());
    let sum = parts.try_fold(0u32, |sum, text| sum.checked_add(part(text)?));
    sum.ok_or_else(|| token.fault(format!("`{}` is no time like `300` or `1h30m`", token.text)))
}

/// The classes by the names that CoreDNS has for them.
pub const CLASSES: [(&str, Class); 6] = [
    ("IN", Class::IN),
    ("CS", Class::from_int(2)),
    ("CH", Class::CH),
    ("HS", Class::HS),
    ("NONE", Class::NONE),
    ("ANY", Class::ANY),
];

pub fn class_name(class: Class) -> Option<&'static str> {
    CLASSES.iter().find(|(_, known)| *known == class).map(|(name, _)| *name)
}

fn parse_class(text: &str) -> Option<Class> {
    let named = CLASSES.iter().find(|(name, _)| name.eq_ignore_ascii_case(text)).map(|(_, class)| *class);
    named.or_else(|| text.strip_prefix("CLASS")?.parse().ok().map(Class::from_int))
}
