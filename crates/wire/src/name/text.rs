//! Names as zone files write them.

use std::fmt;
use std::str::FromStr;

use super::{BadName, Name};

impl Name {
    /// Appends the name as zone files write it, with its final dot. All of it is printable ASCII.
    pub fn write_text(&self, out: &mut String) {
        for label in self.labels() {
            for &byte in label {
                match byte {
                    b'.' | b' ' | b'\'' | b'@' | b';' | b'(' | b')' | b'"' | b'\\' => out.extend(['\\', byte.into()]),
                    b'!'..=b'~' => out.push(byte.into()),
                    _ => {
                        out.extend([b'\\', b'0' + byte / 100, b'0' + byte / 10 % 10, b'0' + byte % 10].map(char::from))
                    }
                }
            }
            out.push('.');
        }
        if self.is_root() {
            out.push('.');
        }
    }
}

impl FromStr for Name {
    type Err = BadName;

    /// Reads a name as zone files write it. The final dot is optional.
    fn from_str(text: &str) -> Result<Name, BadName> {
        if text == "." {
            return Ok(Name::root());
        }
        if !text.contains('\\') {
            let labels = text.strip_suffix('.').unwrap_or(text).as_bytes().split(|&byte| byte == b'.');
            return Name::under(labels, &Name::root());
        }
        let mut labels = vec![Vec::new()];
        let mut rest = text.as_bytes();
        while !rest.is_empty() {
            let byte;
            (byte, rest) = match rest {
                [b'\\', a @ b'0'..=b'9', b @ b'0'..=b'9', c @ b'0'..=b'9', rest @ ..] => {
                    let value = [a, b, c].iter().fold(0, |value, &digit| value * 10 + u16::from(digit - b'0'));
                    (Some(u8::try_from(value).map_err(|_| BadName::BadEscape)?), rest)
                }
                [b'\\', byte, rest @ ..] => (Some(*byte), rest),
                [b'\\'] | [] => return Err(BadName::BadEscape),
                [b'.', rest @ ..] => (None, rest),
                [byte, rest @ ..] => (Some(*byte), rest),
            };
            match (byte, labels.last_mut()) {
                (Some(byte), Some(label)) => label.push(byte),
                _ if rest.is_empty() => {}
                _ => labels.push(Vec::new()),
            }
        }
        Name::under(labels, &Name::root())
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = String::with_capacity(self.0.len());
        self.write_text(&mut text);
        f.pad(&text)
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
