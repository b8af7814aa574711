//! Reads the words and literals that expressions and Go templates have in common.

use crate::common::flaw::Flaw;

/// How deep either language may nest, which bounds the stack.
const MAX_DEPTH: usize = 48;

pub struct Cursor<'a> {
    pub rest: &'a str,
    pub depth: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str) -> Cursor<'a> {
        Cursor { rest: text, depth: 0 }
    }

    /// Goes a level deeper. The caller puts `depth` back.
    pub fn descend(&mut self) -> Result<(), Flaw> {
        self.depth += 1;
        if self.depth > MAX_DEPTH { Err(format!("it nests more than {MAX_DEPTH} deep").into()) } else { Ok(()) }
    }

    /// Skips spaces, and shows what follows them.
    pub fn peek(&mut self) -> &'a str {
        self.rest = self.rest.trim_start();
        self.rest
    }

    /// Takes `token` if it comes next, and not as the start of a longer word.
    pub fn eat(&mut self, token: &str) -> bool {
        let after = self.peek().strip_prefix(token);
        let after = after.filter(|after| !(token.ends_with(is_word_character) && after.starts_with(is_word_character)));
        after.map(|after| self.rest = after).is_some()
    }

    pub fn expect(&mut self, token: &str) -> Result<(), Flaw> {
        if self.eat(token) { Ok(()) } else { Err(self.unexpected(&format!("`{token}`"))) }
    }

    pub fn unexpected(&mut self, wanted: &str) -> Flaw {
        Flaw::from(match self.peek().split_whitespace().next() {
            Some(found) => format!("expected {wanted}, found `{found}`"),
            None => format!("expected {wanted} at its end"),
        })
    }

    /// The letters, digits and underscores that come next, with no space before them.
    pub fn word(&mut self) -> &'a str {
        let word;
        (word, self.rest) = self.rest.split_at(self.rest.find(|c| !is_word_character(c)).unwrap_or(self.rest.len()));
        word
    }

    /// The value of the `digits` just taken. See [`parse_prefixed`].
    pub fn integer(&self, digits: &str, bare_zero: u32) -> Result<i64, Flaw> {
        let is_digits = |part: &&str| part.starts_with(|c: char| c.is_ascii_digit());
        let number = self.rest.split(|c: char| c != '.' && !c.is_ascii_digit()).next().unwrap_or_default();
        match number.split('.').skip(1).take_while(is_digits).count() {
            0 => Ok(parse_prefixed(digits, bare_zero)?),
            1 => Err(Flaw::unsupported("a number with a fraction")),
            _ => Err(format!("`{digits}{number}` is no number; an address or a network needs quotes").into()),
        }
    }

    /// A string in the quotes that come next. Backquotes take no escapes.
    pub fn string(&mut self) -> Result<String, Flaw> {
        let mut characters = self.rest.chars();
        let (quote, mut text) = (characters.next(), String::new());
        loop {
            match characters.next().ok_or("a quote is never closed")? {
                end if Some(end) == quote => break,
                '\\' if quote != Some('`') => text.push(match characters.next() {
                    Some('n') => '\n',
                    Some('r') => '\r',
                    Some('t') => '\t',
                    Some(same @ ('\\' | '\'' | '"')) => same,
                    Some(rare @ ('a' | 'b' | 'f' | 'v' | 'x' | 'u' | 'U' | '0'..='3')) => {
                        return Err(Flaw::unsupported(&format!("the escape `\\{rare}`")));
                    }
                    other => {
                        return Err(
                            format!("`\\{}` is no known escape; double the backslash", other.unwrap_or(' ')).into()
                        );
                    }
                }),
                plain => text.push(plain),
            }
        }
        self.rest = characters.as_str();
        Ok(text)
    }
}

pub fn is_word_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

/// Digits in the base that their prefix names, or else in `bare_zero` after a leading zero, or else decimal.
pub fn parse_prefixed(digits: &str, bare_zero: u32) -> Result<i64, String> {
    let plain = digits.replace('_', "").to_ascii_lowercase();
    let (radix, rest) = match plain.split_at_checked(2) {
        Some(("0x", rest)) => (16, rest),
        Some(("0o", rest)) => (8, rest),
        Some(("0b", rest)) => (2, rest),
        _ => (if plain.starts_with('0') { bare_zero } else { 10 }, plain.as_str()),
    };
    i64::from_str_radix(rest, radix).map_err(|_| format!("`{digits}` is no integer"))
}
