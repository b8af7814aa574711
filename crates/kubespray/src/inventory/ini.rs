//! Hosts files in Ansible's INI format.

use std::sync::Arc;

use doorstep_corefile::{Diagnostic, Span};

use super::files::Text;
use super::groups::Groups;
use crate::data::{Map, Node, insert, python};

#[derive(Clone, Copy, PartialEq)]
enum Section {
    Hosts,
    Children,
    Variables,
}

pub fn read(text: &Text, groups: &mut Groups) -> Result<(), Diagnostic> {
    let (mut group, mut section) = (groups.group("ungrouped"), Section::Hosts);
    let mut declared: std::collections::HashSet<usize> = (0..groups.groups.len()).collect();
    let mut mentioned = Vec::new();
    let mut end = 0;
    for written in text.source.text().split_inclusive(['\n', '\r']) {
        end += written.len();
        let rest = written.trim_start_matches('\u{feff}').trim_start();
        let (line, start) = (rest.trim_end(), end - rest.len());
        if line.is_empty() || line.starts_with(['#', ';']) {
            continue;
        }
        let span = |from, to| text.place.clone().unwrap_or_else(|| Span::new(&text.source, start + from..start + to));
        let at = span(0, line.len());
        let uncommented = line.split('#').next().unwrap_or(line).trim_end();
        if let Some(header) = uncommented.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            let name;
            (name, section) = self::header(header, &at)?;
            group = groups.group(name);
            if section == Section::Variables {
                mentioned.push((group, at));
            } else {
                declared.insert(group);
            }
            continue;
        }
        let mut variables = Map::new();
        match section {
            Section::Children => {
                let child = groups.group(uncommented);
                groups.link(group, child);
                mentioned.push((child, at));
            }
            Section::Variables => {
                let (name, value) = line.split_once('=').ok_or_else(|| not_an_assignment(&at))?;
                let (name, value) = (name.trim_end(), value.trim_start());
                let value = python::literal_or_text(value, &span(line.len() - value.len(), line.len()));
                insert(&mut variables, Node::text(name, &span(0, name.len())), value);
                groups.groups[group].variables.push(Arc::new(variables));
            }
            Section::Hosts => {
                let words = shlex::split(before_comment(line))
                    .ok_or_else(|| at.error("a quote on this line is never closed"))?;
                let Some((pattern, assignments)) = words.split_first() else { continue };
                if pattern.ends_with(':') || pattern == "---" {
                    return Err(at.error("this looks like YAML").help("give the file a name that ends in `.yml`"));
                }
                let mut from = 0;
                for assignment in assignments {
                    let (name, value) = assignment.split_once('=').ok_or_else(|| not_an_assignment(&at))?;
                    from += line[from..].find(name).unwrap_or(0);
                    let at = span(from, line.len().min(from + assignment.len()));
                    insert(&mut variables, Node::text(name, &at), python::literal_or_text(value, &at));
                }
                groups.add_hosts(group, pattern, Arc::new(variables), &at)?;
            }
        }
    }
    let Some((group, at)) = mentioned.into_iter().find(|(group, _)| !declared.contains(group)) else { return Ok(()) };
    let name = groups.group_name(group);
    Err(at.error(format!("there is no group `{name}`")).help(format!("mend the name, or add a section `[{name}]`")))
}

/// On a host's line, a `#` outside quotes starts a comment even within a word.
fn before_comment(line: &str) -> &str {
    let (mut quote, mut escaped) = (None, false);
    let start = line.find(|character| {
        match (character, quote) {
            _ if std::mem::take(&mut escaped) => {}
            ('#', None) => return true,
            ('\\', None | Some('"')) => escaped = true,
            ('"' | '\'', None) => quote = Some(character),
            _ if quote == Some(character) => quote = None,
            _ => {}
        }
        false
    });
    &line[..start.unwrap_or(line.len())]
}

fn header<'a>(header: &'a str, at: &Span) -> Result<(&'a str, Section), Diagnostic> {
    if header.is_empty() || header.contains(char::is_whitespace) {
        return Err(at.error("a section needs a group's name, without spaces"));
    }
    match header.split_once(':') {
        None => Ok((header, Section::Hosts)),
        Some((name, "hosts")) => Ok((name, Section::Hosts)),
        Some((name, "children")) => Ok((name, Section::Children)),
        Some((name, "vars")) => Ok((name, Section::Variables)),
        Some((_, other)) => {
            Err(at.error(format!("unknown kind of section `{other}`")).suggest(other, ["children", "vars"]))
        }
    }
}

fn not_an_assignment(at: &Span) -> Diagnostic {
    at.error("expected `name=value`").help("after a host's name, put quotes around a value with spaces")
}
