//! A set of domains that remembers who listed each.

use std::fmt;
use std::sync::Arc;

use doorstep::plugin::corefile::{Diagnostic, Source, Span, Word};
use doorstep::plugin::wire::Name;

use crate::format;
use crate::names::Names;

#[derive(Default)]
pub struct Domains {
    /// By wire form, so that a query's suffixes are keys as they stand.
    names: Names,
    lists: Vec<List>,
}

/// A word of the Corefile: a domain, or the name of a file of them.
struct List {
    span: Span,
    /// Its path and how many domains it has.
    file: Option<(String, usize)>,
    /// The position in `names` that follows its last entry.
    end: usize,
}

/// The entry that covers a name. As text: "`ads.txt:12` lists example.org."
pub struct Match<'a> {
    domain: &'a [u8],
    list: &'a List,
    line: u32,
}

impl Domains {
    /// The entry for `name` or its nearest parent. The cost does not grow with the number of entries.
    pub fn find(&self, name: &Name) -> Option<Match<'_>> {
        let entry = name.suffixes().find_map(|suffix| self.names.get(suffix))?;
        let list = &self.lists[self.lists.partition_point(|list| list.end <= entry.position)];
        Some(Match { domain: entry.name, list, line: entry.line })
    }

    /// Each file's path and how many domains it has.
    pub fn files(&self) -> impl Iterator<Item = (&str, usize)> {
        self.lists.iter().filter_map(|list| list.file.as_ref()).map(|(path, count)| (path.as_str(), *count))
    }

    pub fn add_word(&mut self, word: &Word) -> Result<(), Diagnostic> {
        let domain = format::domain(&word.text).map_err(|help| word.invalid("a domain").help(help))?;
        self.names.insert(domain.as_wire(), 0);
        self.lists.push(List { span: word.span.clone(), file: None, end: self.names.end() });
        Ok(())
    }

    /// Adds what can be read. The fault is a warning, unless the file holds something other than a list.
    pub fn add_file(&mut self, word: &Word, file: &Arc<Source>) -> Result<(), Diagnostic> {
        if file.text().contains('\0') {
            let fault = word.error(format!("`{}` is not plain text", file.name()));
            return Err(fault.help("unpack it if it is compressed, or save it as UTF-8 if it is UTF-16"));
        }
        let (mut count, mut skipped, mut first_skipped) = (0, 0, None);
        for (number, (start, line)) in (1..).zip(format::lines(file.text())) {
            match format::domains(line) {
                Ok(domains) => {
                    count += domains.len();
                    domains.iter().for_each(|domain| self.names.insert(domain.as_wire(), number));
                }
                Err(help) => {
                    skipped += 1;
                    first_skipped.get_or_insert((start..start + line.len(), help));
                }
            }
        }
        self.lists.push(List {
            span: word.span.clone(),
            file: Some((file.name().to_owned(), count)),
            end: self.names.end(),
        });
        let Some((range, help)) = first_skipped else {
            let empty = || word.warning(format!("`{}` lists no domain", file.name())).help("see if it was cut short");
            return if count == 0 { Err(empty()) } else { Ok(()) };
        };
        let span = Span::new(file, range);
        let fault = match (count, skipped) {
            (0, _) => span.error("this file is no list of domains"),
            (_, 1) => span.warning("this line is skipped"),
            _ => span.warning(format!("this line and {} more are skipped", skipped - 1)),
        };
        Err(fault.help(help))
    }
}

impl Match<'_> {
    pub fn span(&self) -> &Span {
        &self.list.span
    }
}

impl fmt::Display for Match<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let domain = Name::from_wire(self.domain).unwrap_or_default();
        match &self.list.file {
            Some((path, _)) => write!(f, "`{path}:{}` lists {domain}", self.line),
            None => write!(f, "this line lists {domain}"),
        }
    }
}
