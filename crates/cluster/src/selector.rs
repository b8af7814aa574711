//! Label selectors. The API server applies them; checking them here turns a watch that would fail for ever into an
//! error in the configuration.

use std::str::FromStr;

/// A well-formed label selector, such as `tier in (web, api),!canary`.
#[derive(Clone, Debug, PartialEq)]
pub struct Selector(String);

#[derive(Debug, PartialEq, thiserror::Error)]
#[error("{0:?} is not one of KEY, !KEY, KEY=VALUE, KEY!=VALUE, KEY in (VALUES) and KEY notin (VALUES)")]
pub struct SelectorError(String);

impl Selector {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for Selector {
    type Err = SelectorError;

    fn from_str(text: &str) -> Result<Self, SelectorError> {
        let mut in_set = false;
        let between_requirements = move |c| {
            in_set = c == '(' || (in_set && c != ')');
            c == ',' && !in_set
        };
        match text.split(between_requirements).map(str::trim).find(|requirement| !is_requirement(requirement)) {
            Some(faulty) => Err(SelectorError(faulty.to_owned())),
            None => Ok(Self(text.to_owned())),
        }
    }
}

fn is_requirement(text: &str) -> bool {
    if let Some(key) = text.strip_prefix('!') {
        return is_key(key.trim_start());
    }
    let (key, rest) = text.split_at(text.find([' ', '=', '!']).unwrap_or(text.len()));
    let after = |operators: &[&str]| operators.iter().find_map(|operator| rest.trim_start().strip_prefix(operator));
    let set = after(&["in", "notin"]).and_then(|set| set.trim_start().strip_prefix('(')?.strip_suffix(')'));
    is_key(key)
        && (rest.is_empty()
            || after(&["==", "!=", "="]).is_some_and(is_value)
            || set.is_some_and(|values| values.split(',').all(is_value)))
}

fn is_key(key: &str) -> bool {
    let is_prefix = |prefix: &str| {
        prefix.len() <= 253
            && !prefix.contains(|c: char| c == '_' || c.is_ascii_uppercase())
            && prefix.split('.').all(is_word)
    };
    let (prefix, name) = key.split_once('/').unzip();
    let name = name.unwrap_or(key);
    prefix.is_none_or(is_prefix) && name.len() <= 63 && is_word(name)
}

fn is_value(value: &str) -> bool {
    let value = value.trim();
    value.is_empty() || (value.len() <= 63 && is_word(value))
}

fn is_word(word: &str) -> bool {
    let plain = |c: char| c.is_ascii_alphanumeric();
    word.starts_with(plain) && word.ends_with(plain) && word.chars().all(|c| plain(c) || "-_.".contains(c))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_of_requirement_is_accepted() {
        for text in ["a", "!a", "a=", "a == b", "a!=b,c", "app.kubernetes.io/name=Web_1", "a in (b, c),d notin(e), !f"]
        {
            assert_eq!(text.parse::<Selector>().unwrap().as_str(), text);
        }
    }

    #[test]
    fn the_faulty_requirement_is_named() {
        for faulty in
            ["", "a b", "a=b=c", "a in b", "a in (b", "!a=b", "-a", "A/b", "a/b/c", "a>1", "a=é", "a in (b c)"]
        {
            assert_eq!(format!("fine=yes,{faulty}").parse::<Selector>(), Err(SelectorError(faulty.to_owned())));
        }
    }
}
