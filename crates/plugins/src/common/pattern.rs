//! Regular expressions in Go's syntax, which differs from the `regex` crate's in escapes, braces and classes.

use doorstep_corefile::{Diagnostic, Word};
use regex::{Regex, RegexBuilder};

use crate::common::expression::cursor::is_word_character;
use crate::common::flaw::Flaw;

/// As in CoreDNS.
const MAX_LEN: usize = 10_000;
/// As in Go.
const MAX_REPEAT: u32 = 1000;
/// Bytes of a compiled pattern: room for `.{1000}`.
pub(crate) const MAX_COMPILED: usize = 2 << 20;
/// Bytes of matching state that one pattern may gather on one thread, whatever names clients send.
const MAX_STATE: usize = 64 << 10;

const CLASSES: &str = "alnum alpha ascii blank cntrl digit graph lower print punct space upper word xdigit";

pub(crate) const TOO_LARGE: &str = "it repeats too much";

/// Compiles `text`, which is `word` or was made from it.
pub fn compile(word: &Word, text: &str) -> Result<Regex, Diagnostic> {
    build(text).map_err(|flaw| refusal(flaw, word))
}

pub(crate) fn build(text: &str) -> Result<Regex, Flaw> {
    build_with(text, |pattern| {
        let built = RegexBuilder::new(pattern).octal(true).size_limit(MAX_COMPILED).dfa_size_limit(MAX_STATE).build();
        built.map_err(|error| match error {
            regex::Error::Syntax(report) => report,
            _ => TOO_LARGE.to_owned(),
        })
    })
}

/// Gives `build` the pattern in the `regex` crate's syntax. Of a report from its parser, only the cause is shown.
pub(crate) fn build_with<T>(text: &str, build: impl FnOnce(&str) -> Result<T, String>) -> Result<T, Flaw> {
    let cause = |report: String| report.rsplit("error: ").next().unwrap_or_default().into();
    translate(text).and_then(|pattern| build(&pattern).map_err(cause)).map_err(|flaw| flaw.within("regular expression"))
}

pub(crate) fn refusal(flaw: Flaw, word: &Word) -> Diagnostic {
    flaw.at(word).help("use Go's syntax (RE2), as in `^(.*)\\.example\\.$`")
}

fn translate(text: &str) -> Result<String, Flaw> {
    if text.len() > MAX_LEN {
        return Err(format!("it is longer than {MAX_LEN} bytes").into());
    }
    let mut translator = Translator { rest: text, out: String::with_capacity(text.len()) };
    while let Some(character) = translator.take() {
        translator.item(character)?;
    }
    Ok(translator.out)
}

struct Translator<'a> {
    rest: &'a str,
    out: String,
}

impl Translator<'_> {
    fn take(&mut self) -> Option<char> {
        let character = self.rest.chars().next()?;
        self.rest = &self.rest[character.len_utf8()..];
        Some(character)
    }

    fn copy(&mut self, length: usize) {
        self.out.push_str(&self.rest[..length]);
        self.rest = &self.rest[length..];
    }

    fn literal(&mut self, character: char) {
        self.out.push_str(&regex::escape(character.encode_utf8(&mut [0; 4])));
    }

    fn item(&mut self, character: char) -> Result<(), Flaw> {
        match character {
            '\\' => return self.escape(false),
            '[' => return self.class(),
            '(' if self.rest.starts_with('?') => {
                let flags = self.rest[1..].split([':', ')', '<', 'P']).next().unwrap_or_default();
                if flags.contains(['x', 'u', 'R']) && flags.chars().all(|flag| flag == '-' || flag.is_alphabetic()) {
                    return Err("the only flags are i, m, s and U".into());
                }
                let named = self.rest.strip_prefix("?P<").or(self.rest.strip_prefix("?<"));
                if let Some((name, _)) =
                    named.filter(|rest| !rest.starts_with(['=', '!'])).and_then(|rest| rest.split_once('>'))
                {
                    self.group_name(name)?;
                }
                self.out.push('(');
                self.copy(1);
            }
            '*' | '+' | '?' => return self.repetition(character, 0),
            '{' => match counts(self.rest) {
                Some((_, largest)) if largest > MAX_REPEAT => {
                    return Err(format!("a count is over {MAX_REPEAT}").into());
                }
                Some((length, _)) => return self.repetition('{', length),
                None => self.literal('{'),
            },
            _ => self.out.push(character),
        }
        Ok(())
    }

    fn group_name(&self, name: &str) -> Result<(), Flaw> {
        if !name.chars().all(is_word_character) {
            Err("a group's name has only letters, digits and `_`".into())
        } else if name.starts_with(char::is_numeric) {
            Err(Flaw::unsupported("a group's name that starts with a digit"))
        } else if ["?P<", "?<"].iter().any(|open| self.out.contains(&format!("({open}{name}>"))) {
            Err(Flaw::unsupported("a second group of the same name"))
        } else {
            Ok(())
        }
    }

    fn repetition(&mut self, operator: char, length: usize) -> Result<(), Flaw> {
        self.out.push(operator);
        self.copy(length);
        self.copy(self.rest.starts_with('?').into());
        if self.rest.starts_with(['*', '+', '?']) || self.rest.strip_prefix('{').and_then(counts).is_some() {
            return Err("one repetition follows another".into());
        }
        Ok(())
    }

    fn escape(&mut self, in_class: bool) -> Result<(), Flaw> {
        match self.take().ok_or("it ends with a backslash")? {
            'd' => self.out.push_str("[0-9]"),
            'D' => self.out.push_str("[^0-9]"),
            'w' => self.out.push_str("[[:word:]]"),
            'W' => self.out.push_str("[[:^word:]]"),
            's' => self.out.push_str(r"[\t\n\f\r ]"),
            'S' => self.out.push_str(r"[^\t\n\f\r ]"),
            'b' if !in_class => self.out.push_str(r"(?-u:\b)"),
            'B' if !in_class => self.out.push_str(r"(?-u:\B)"),
            'Q' if !in_class => {
                let quoted;
                (quoted, self.rest) = self.rest.split_once(r"\E").unwrap_or((self.rest, ""));
                self.out.push_str(&regex::escape(quoted));
            }
            'p' | 'P' => return Err(Flaw::unsupported(r"names are ASCII, so a Unicode class (`\p`)")),
            digit @ '1'..='9' if digit > '7' || !self.rest.starts_with(|next: char| next.is_digit(8)) => {
                return Err("RE2 has no backreferences".into());
            }
            'x' => {
                self.out.push_str(r"\x");
                self.copy(self.rest.find('}').filter(|_| self.rest.starts_with('{')).map_or(0, |end| end + 1));
            }
            known @ ('0'..='7' | 'a' | 'f' | 'n' | 'r' | 't' | 'v' | 'A' | 'z') => self.out.extend(['\\', known]),
            other if other.is_ascii() && !other.is_ascii_alphanumeric() => self.literal(other),
            other => return Err(format!("`\\{other}` is no escape").into()),
        }
        Ok(())
    }

    /// In Go, classes do not nest and have no set operations, so `[`, `&&`, `--` and `~~` are plain characters.
    fn class(&mut self) -> Result<(), Flaw> {
        self.out.push('[');
        self.copy(self.rest.starts_with('^').into());
        loop {
            if let Some(end) = self.rest.strip_prefix("[:").and_then(|name| name.find(":]")) {
                let name = &self.rest[2..end + 2];
                if !CLASSES.split(' ').any(|known| known == name.strip_prefix('^').unwrap_or(name)) {
                    return Err(format!("`[:{name}:]` is no class").into());
                }
                self.copy(end + 4);
            } else {
                let is_set = matches!(self.rest.as_bytes(), [b'\\', b'd' | b'D' | b'w' | b'W' | b's' | b'S', ..]);
                self.member()?;
                if !is_set && self.rest.starts_with('-') && !self.rest.starts_with("-]") {
                    self.copy(1);
                    self.member()?;
                }
            }
            if self.rest.starts_with(']') {
                self.copy(1);
                return Ok(());
            }
        }
    }

    fn member(&mut self) -> Result<(), Flaw> {
        match self.take().ok_or("a `[` is never closed")? {
            '\\' => return self.escape(true),
            other => self.literal(other),
        }
        Ok(())
    }
}

/// If `N}`, `N,}` or `N,M}` comes next, its length and its largest number. Any other brace is a plain character.
fn counts(text: &str) -> Option<(usize, u32)> {
    let end = text.find(|c: char| !c.is_ascii_digit() && c != ',').filter(|&end| text[end..].starts_with('}'))?;
    let (least, most) = text[..end].split_once(',').unwrap_or((&text[..end], ""));
    let largest = if most.is_empty() { least } else { most };
    (!least.is_empty() && !most.contains(',')).then(|| (end + 1, largest.parse().unwrap_or(u32::MAX)))
}

#[cfg(test)]
mod tests {
    use doorstep_corefile::{Source, Span};

    use super::*;

    fn regex(text: &str) -> Result<Regex, Diagnostic> {
        compile(&Word { text: text.to_owned(), span: Span::new(&Source::new("Corefile", text), 0..text.len()) }, text)
    }

    #[test]
    fn patterns_mean_what_they_do_in_go() {
        for (pattern, yes, no) in [
            (r"^\w+$", "a_1", "é"),
            (r"^[\d-x]+$", "1-x", "٣"),
            (r"^[^\W]\b", "a-", "-a"),
            (r"^a{,2}{b}$", "a{,2}{b}", "aa"),
            (r"^a{2,3}?$", "aaa", "a"),
            (r"^[][a&&b]+$", "[&]a", "c"),
            (r"^[[:digit:]+--]+$", "1,-", "a"),
            (r"^\Qa.b\E\<\x{41}\101$", "a.b<AA", "axb<AA"),
            (r"(?i)^(?P<x>A).{1,1000}$", "ab", "b"),
        ] {
            let regex = regex(pattern).unwrap();
            assert!(regex.is_match(yes) && !regex.is_match(no), "{pattern}");
        }
    }

    #[test]
    fn faults_are_refused_with_their_cause() {
        for (pattern, cause) in [
            ("(a", "unclosed group"),
            ("[a", "never closed"),
            ("a++", "follows another"),
            (r"(a)\1", "backreferences"),
            ("(?=a)", "look-around"),
            ("(?x)a", "flags"),
            ("a{1001}", "over 1000"),
            ("((a{1000}){1000}){1000}", "too much"),
            (&"a".repeat(10_001), "longer than"),
        ] {
            let message = regex(pattern).unwrap_err().message;
            assert!(message.contains(cause), "{pattern}: {message}");
        }
    }
}
