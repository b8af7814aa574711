//! Matches names, and makes new ones of them. As in CoreDNS this works on their text, so a match may split a label.

use std::cell::RefCell;
use std::sync::Arc;

use doorstep_wire::Name;

use super::regex::Regex;

thread_local! {
    static TEXT: RefCell<String> = const { RefCell::new(String::new()) };
    static MADE: RefCell<String> = const { RefCell::new(String::new()) };
}

/// Text that a substitution made, and that is no name.
pub type InvalidName = String;

pub enum Matcher {
    Exact(Name),
    Prefix(String),
    Suffix(String),
    Substring(String),
    Regex(Arc<Regex>),
}

impl Matcher {
    pub fn matches(&self, name: &Name) -> bool {
        match self {
            Matcher::Exact(exact) => name == exact,
            Matcher::Prefix(prefix) => with_text(name, |text| text.starts_with(prefix)),
            Matcher::Suffix(suffix) => with_text(name, |text| text.ends_with(suffix)),
            Matcher::Substring(part) => with_text(name, |text| text.contains(part)),
            Matcher::Regex(regex) => with_text(name, |text| regex.find(text).is_some()),
        }
    }
}

pub enum Replacement {
    /// The whole new name.
    Name(Name),
    /// What stands in for the matched text.
    Text(String),
    /// The whole new name: texts, each with the number of the group that follows it.
    Groups(Vec<(String, Option<usize>)>),
}

pub struct Substitution {
    pub matcher: Matcher,
    pub replacement: Replacement,
}

impl Substitution {
    /// The new name, if `name` matches.
    pub fn apply(&self, name: &Name) -> Result<Option<Name>, InvalidName> {
        if let Replacement::Name(new) = &self.replacement {
            return Ok(self.matcher.matches(name).then(|| new.clone()));
        }
        MADE.with_borrow_mut(|made| {
            made.clear();
            let matched = with_text(name, |text| self.write(text, made));
            matched.map(|()| made.parse().map_err(|_| made.clone())).transpose()
        })
    }

    fn write(&self, text: &str, made: &mut String) -> Option<()> {
        match (&self.matcher, &self.replacement) {
            (Matcher::Prefix(old), Replacement::Text(new)) => made.extend([new, text.strip_prefix(old)?]),
            (Matcher::Suffix(old), Replacement::Text(new)) => made.extend([text.strip_suffix(old)?, new]),
            (Matcher::Substring(old), Replacement::Text(new)) if text.contains(old) => *made = text.replace(old, new),
            (Matcher::Regex(regex), Replacement::Groups(pieces)) => {
                let groups = regex.find(text)?;
                for (literal, group) in pieces {
                    made.push_str(literal);
                    made.push_str(group.map_or("", |group| groups.get(group)));
                }
            }
            _ => return None,
        }
        Some(())
    }
}

fn with_text<T>(name: &Name, read: impl FnOnce(&str) -> T) -> T {
    TEXT.with_borrow_mut(|text| {
        text.clear();
        name.write_text(text);
        read(text)
    })
}
