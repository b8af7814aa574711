//! Finds the text that an `import` names.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};

use crate::diagnostic::nearest;
use crate::report::Report;
use crate::{Diagnostic, Environment, Source, Span, Word};

/// Snippets among which a misspelt name is looked for. Bounds the time that one error takes.
const SUGGESTED_SNIPPETS: usize = 200;

/// The text between each snippet's braces, by name.
pub(crate) type Snippets = BTreeMap<String, Span>;

/// The texts to read in the place of `import target`, in order.
pub(crate) fn resolve(
    target: &Word,
    snippets: &Snippets,
    environment: &dyn Environment,
    report: &mut Report,
) -> Vec<Span> {
    report.count_imports(1, &target.span);
    if let Some(body) = snippets.get(&target.text) {
        report.count_bytes(body.range().len(), &target.span);
        return vec![body.clone()];
    }
    let paths = paths(target, environment).unwrap_or_else(|fault| {
        report.add(fault);
        Vec::new()
    });
    report.count_imports(paths.len().saturating_sub(1), &target.span);

    let mut texts = Vec::new();
    for path in paths {
        if report.stopped() {
            break;
        }
        match Source::read(&path, environment) {
            Ok(source) => texts.extend(admit(source.content(), &target.span, report)),
            Err(error) if error.kind() == ErrorKind::NotFound => report.add(not_found(target, &path, snippets)),
            Err(error) => report.stop(target.error(format!("cannot import {}: {error}", path.display()))),
        }
    }
    texts
}

/// Counts a file's text against the limits, and refuses a file that was saved in a form that would be misread.
pub(crate) fn admit(file: Span, blamed: &Span, report: &mut Report) -> Option<Span> {
    report.count_bytes(file.range().len(), blamed);
    let text = file.source().text();
    let (at, message, help) = if let Some(at) = text.find('\0') {
        (at, "the file holds NUL bytes, as UTF-16 does", "save it as UTF-8")
    } else if let Some(at) = text.trim_end().find('\r').filter(|_| !text.trim_end().contains('\n')) {
        (at, "the file's lines end in a carriage return alone", "save it with LF or CRLF line endings")
    } else {
        return Some(file);
    };
    report.stop(Span::new(file.source(), at..at + 1).error(message).help(help));
    None
}

fn paths(target: &Word, environment: &dyn Environment) -> Result<Vec<PathBuf>, Diagnostic> {
    let written = target.text.as_str();
    if written.is_empty() {
        return Err(target.invalid("the name of a snippet or file"));
    }
    let folder = Path::new(target.span.source().name()).parent().unwrap_or(Path::new(""));
    if !written.contains(['*', '?', '[', ']']) {
        return Ok(vec![clean_path(&folder.join(written))]);
    }
    if written.matches('*').count() > 1 || written.matches('?').count() > 1 || written.contains('[') {
        let fault = target.error(format!("the pattern `{written}` has too many wildcards"));
        return Err(fault.help("a pattern may hold one `*` and one `?`, and no `[ ]`"));
    }
    let pattern = clean_path(&Path::new(&glob::Pattern::escape(&folder.to_string_lossy())).join(written));
    let mut paths = environment
        .glob(&pattern.to_string_lossy())
        .map_err(|error| target.error(format!("cannot look for `{written}`: {error}")))?;
    if paths.is_empty() {
        return Err(target.warning(format!("no file matches `{written}`")));
    }
    paths.sort();
    Ok(paths)
}

fn not_found(target: &Word, path: &Path, snippets: &Snippets) -> Diagnostic {
    let fault = target.error(format!("there is no snippet `{}` and no file {}", target.text, path.display()));
    let names: Vec<&str> = snippets.keys().map(String::as_str).take(SUGGESTED_SNIPPETS).collect();
    match nearest(&target.text, &names) {
        Some(meant) => fault.suggest(&target.text, [meant]),
        None => {
            fault.help("a snippet is defined above its first use, and a path starts at the importing file's folder")
        }
    }
}

/// Takes out `.` and `..` without asking the file system, as Go's `filepath.Join` does.
pub fn clean_path(path: &Path) -> PathBuf {
    let mut cleaned = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if cleaned.file_name().is_some() => drop(cleaned.pop()),
            _ => cleaned.push(component),
        }
    }
    cleaned
}
