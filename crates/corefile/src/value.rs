//! For the authors of directives: methods of [`Word`] and [`Directive`] that read arguments, or say what is wrong.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::str::FromStr;
use std::time::Duration;

pub use crate::duration::parse_duration;
use crate::{Diagnostic, Directive, Word};

impl Word {
    /// The error "expected `expected`, found `this`", with a remedy if the word shows a common slip.
    pub fn invalid(&self, expected: impl Display) -> Diagnostic {
        let found = if self.text.is_empty() { "an empty word".to_owned() } else { format!("`{}`", self.text) };
        self.explain(self.error(format!("expected {expected}, found {found}")))
    }

    /// A duration in Go's syntax that is not negative.
    pub fn duration(&self) -> Result<Duration, Diagnostic> {
        parse_duration(&self.text).ok_or_else(|| {
            let in_seconds = format!("{}s", self.text);
            let help = if self.text.strip_prefix('-').and_then(parse_duration).is_some() {
                "it cannot be negative".to_owned()
            } else if self.text.parse::<f64>().is_ok() && parse_duration(&in_seconds).is_some() {
                format!("add a unit, as in `{in_seconds}`")
            } else {
                "write it like `500ms`, `30s` or `1h30m`; the units are ns, us, ms, s, m and h".to_owned()
            };
            self.explain(self.invalid("a duration").help(help))
        })
    }

    /// A decimal integer within `range`.
    pub fn integer<T: FromStr + PartialOrd + Display>(&self, range: RangeInclusive<T>) -> Result<T, Diagnostic> {
        let number = self.text.parse().ok().filter(|number| range.contains(number));
        number.ok_or_else(|| self.invalid(format_args!("a whole number from {} to {}", range.start(), range.end())))
    }

    /// As [`Word::integer`], for a limit or a size: any larger number that Go reads counts as the range's end.
    pub fn capped<T: FromStr + PartialOrd + Display + Copy>(&self, range: RangeInclusive<T>) -> Result<T, Diagnostic> {
        let is_large = self.text.parse::<i64>().is_ok_and(|number| number > i32::MAX.into());
        let end = *range.end();
        self.integer(range).or_else(|fault| if is_large { Ok(end) } else { Err(fault) })
    }

    /// The value paired with this word. Letter case counts.
    pub fn choice<T: Copy>(&self, choices: &[(&str, T)]) -> Result<T, Diagnostic> {
        choices.iter().find(|(name, _)| *name == self.text).map(|(_, value)| *value).ok_or_else(|| {
            let fault = self.error(format!("unknown value `{}`", self.text));
            self.explain(fault.suggest(&self.text, choices.iter().map(|(name, _)| *name)))
        })
    }

    /// As [`Word::choice`], for the few words that CoreDNS reads in any letter case.
    pub fn keyword<T: Copy>(&self, choices: &[(&str, T)]) -> Result<T, Diagnostic> {
        self.find_keyword(choices).map_or_else(|| self.choice(choices), Ok)
    }

    /// As [`Word::keyword`], where the keyword may be left out.
    pub fn find_keyword<T: Copy>(&self, choices: &[(&str, T)]) -> Option<T> {
        choices.iter().find(|(name, _)| self.text.eq_ignore_ascii_case(name)).map(|(_, value)| *value)
    }

    /// Replaces the remedy where the word itself shows the cause.
    pub(crate) fn explain(&self, fault: Diagnostic) -> Diagnostic {
        if self.has_unset_variable() {
            fault.help(format!("`{}` holds a variable that is not set", self.span.text()))
        } else if self.text.ends_with(';') {
            fault.help("`;` separates nothing in a Corefile: put each option on a line of its own")
        } else if self.text == "{}" {
            fault.help("leave out an empty block, or write it as `{ }`")
        } else {
            fault
        }
    }
}

impl Directive {
    /// The arguments, if there are `N`.
    pub fn exactly<const N: usize>(&self) -> Result<&[Word; N], Diagnostic> {
        self.args.as_slice().try_into().map_err(|_| self.wrong_count(N, N))
    }

    /// The arguments, if there are from `min` to `max`.
    pub fn between(&self, min: usize, max: usize) -> Result<&[Word], Diagnostic> {
        if (min..=max).contains(&self.args.len()) { Ok(&self.args) } else { Err(self.wrong_count(min, max)) }
    }

    /// The arguments, if there are `min` or more.
    pub fn at_least(&self, min: usize) -> Result<&[Word], Diagnostic> {
        self.between(min, usize::MAX)
    }

    /// Refuses a `{ }` block with anything in it.
    pub fn no_options(&self) -> Result<(), Diagnostic> {
        self.options.first().map_or(Ok(()), |option| {
            let fault =
                option.name.error(format!("`{}` takes no options, but has `{}`", self.name.text, option.name.text));
            Err(fault.help(format!("remove the `{{ }}` block after `{}`", self.name.text)))
        })
    }

    /// The error for a line of this directive's block that is none of `known`.
    pub fn unknown_option(&self, option: &Directive, known: &[&str]) -> Diagnostic {
        let name = &option.name;
        let fault = name.error(format!("`{}` has no option `{}`", self.name.text, name.text));
        name.explain(fault.suggest(&name.text, known.iter().copied()))
    }

    fn wrong_count(&self, min: usize, max: usize) -> Diagnostic {
        let arguments = |count| if count == 1 { "1 argument".to_owned() } else { format!("{count} arguments") };
        let wanted = match (min, max) {
            (_, 0) => "no arguments".to_owned(),
            _ if min == max => arguments(min),
            (_, usize::MAX) => format!("at least {}", arguments(min)),
            (0, _) => format!("at most {}", arguments(max)),
            _ => format!("{min} to {max} arguments"),
        };
        let name = &self.name.text;
        let Some(extra) = self.args.get(max) else {
            let count = if self.args.is_empty() { "none".to_owned() } else { self.args.len().to_string() };
            let fault = self.name.error(format!("`{name}` takes {wanted}, but has {count}"));
            return fault.help(format!("arguments go on the same line as `{name}`"));
        };
        let culprit = self.args[..max].iter().find(|arg| arg.text.ends_with(';')).unwrap_or(extra);
        let fault = culprit.error(format!("`{name}` takes {wanted}, but has {}", self.args.len()));
        culprit.explain(fault.help(format!("remove `{}`, or move it to a line of its own", extra.text)))
    }
}
