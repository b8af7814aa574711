//! Reading the files of an inventory.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;

use doorstep_corefile::{Diagnostic, Source, Span, clean_path};

use crate::data::vault::{self, Vault};
use crate::data::{Kind, Map, Node, yaml};
use crate::limits;

/// Stands for a whole file, or for text that is in none.
pub fn whole(path: &Path) -> Span {
    Span::new(&Source::new(path.to_string_lossy(), ""), 0..0)
}

/// As Ansible makes it: without `..`, and with links left as they are.
pub fn absolute(path: &Path) -> Option<PathBuf> {
    std::path::absolute(path).ok().map(|path| clean_path(&path))
}

/// The shell leaves a `~` as it is after `@`, and in a quoted variable.
pub fn with_home(path: &Path) -> PathBuf {
    path.strip_prefix("~").ok().and_then(|rest| Some(std::env::home_dir()?.join(rest))).unwrap_or_else(|| path.into())
}

fn unreadable(path: &Path) -> impl FnOnce(io::Error) -> Diagnostic {
    move |error| whole(path).error(format!("cannot read this: {error}"))
}

fn bytes(path: &Path) -> Result<Vec<u8>, Diagnostic> {
    let mut bytes = Vec::with_capacity(4096);
    let limit = limits::FILE_BYTES as u64 + 1;
    File::open(path).and_then(|file| file.take(limit).read_to_end(&mut bytes)).map_err(unreadable(path))?;
    if bytes.len() > limits::FILE_BYTES {
        return Err(whole(path).error(format!("the file is larger than {} MiB", limits::FILE_BYTES >> 20)));
    }
    Ok(bytes)
}

pub fn is_script(path: &Path) -> bool {
    let mut start = [0; 4];
    path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
        && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && (start.starts_with(b"#!") || &start == b"\x7fELF")
}

/// The password in a file, or the one that it prints.
pub fn password(path: &Path) -> Result<Vec<u8>, Diagnostic> {
    if !is_script(path) {
        return Ok(bytes(path)?.trim_ascii().to_vec());
    }
    let run = Command::new(Path::new(".").join(path)).stdin(Stdio::inherit()).stderr(Stdio::inherit()).output();
    match run.map_err(unreadable(path))? {
        run if run.status.success() => Ok(run.stdout.trim_ascii().to_vec()),
        run => Err(whole(path).error(format!("the vault password script ended with {}", run.status))),
    }
}

/// The text of a file, decrypted if need be.
pub struct Text {
    pub source: Arc<Source>,
    /// For an encrypted file, the place that all messages point to, so that none shows a secret line.
    pub place: Option<Span>,
}

impl Text {
    pub fn read(path: &Path, vault: &Vault) -> Result<Text, Diagnostic> {
        let source = Source::new(path.to_string_lossy(), String::from_utf8_lossy(&bytes(path)?));
        if source.text().contains('\0') {
            return Err(whole(path).error("this is not a text file in UTF-8").help("save it as UTF-8"));
        }
        let content = source.text().trim_start_matches('\u{feff}');
        if !content.starts_with(vault::HEADER) {
            return Ok(Text { source, place: None });
        }
        let place = Span::new(&source, 0..vault::HEADER.len());
        Ok(Text { source: Source::new(source.name(), vault.open(content, &place)?), place: Some(place) })
    }

    pub fn yaml(&self) -> Result<Node, Diagnostic> {
        yaml::parse(&self.source, self.place.as_ref())
    }
}

pub fn as_variables(node: &Node) -> Result<Arc<Map>, Diagnostic> {
    match &node.kind {
        Kind::Map(map) => Ok(map.clone()),
        Kind::Null => Ok(Arc::default()),
        _ => {
            Err(node.span.error("expected variables").help("write each as `name: value`, with a space after the colon"))
        }
    }
}

/// What a folder holds, in name order, without hidden files and editors' backups.
pub fn entries(folder: &Path) -> Result<Vec<PathBuf>, Diagnostic> {
    let names = folder.read_dir().and_then(|all| all.map(|entry| Ok(entry?.file_name())).collect());
    let mut names: Vec<_> = names.map_err(unreadable(folder))?;
    names.retain(|name: &std::ffi::OsString| !matches!(name.as_encoded_bytes(), [b'.', ..] | [.., b'~']));
    names.sort();
    Ok(names.into_iter().map(|name| folder.join(name)).collect())
}

pub fn extension(path: &Path) -> &str {
    path.extension().map_or("", |extension| extension.to_str().unwrap_or("?"))
}

pub const EXTENSIONS: [&str; 4] = ["", "yml", "yaml", "json"];

/// The variables that `folder` has for a group, host or role, a map for each file. As in Ansible, only the first that
/// exists of `NAME`, `NAME.yml`, `NAME.yaml` and `NAME.json` counts.
pub fn variables(folder: &Path, name: &str, vault: &Vault) -> Result<Vec<Arc<Map>>, Diagnostic> {
    let mut found = Vec::new();
    if let Some(path) = candidates(folder, name).next() {
        collect(&path, vault, 0, &mut found)?;
    }
    Ok(found)
}

pub fn candidates(folder: &Path, name: &str) -> impl Iterator<Item = PathBuf> {
    let names = EXTENSIONS.iter().map(move |end| if end.is_empty() { name.into() } else { format!("{name}.{end}") });
    names.filter(|name| !name.starts_with('/')).map(|name| folder.join(name)).filter(|path| path.exists())
}

fn collect(path: &Path, vault: &Vault, depth: usize, found: &mut Vec<Arc<Map>>) -> Result<(), Diagnostic> {
    if !path.is_dir() {
        found.push(as_variables(&Text::read(path, vault)?.yaml()?)?);
        return Ok(());
    }
    refuse_link_loop(path, depth)?;
    for entry in entries(path)? {
        if extension(&entry).is_empty() || (EXTENSIONS.contains(&extension(&entry)) && !entry.is_dir()) {
            collect(&entry, vault, depth + 1, found)?;
        }
    }
    Ok(())
}

pub fn refuse_link_loop(folder: &Path, depth: usize) -> Result<(), Diagnostic> {
    // Linux gives up on a path after 40 links.
    const DEEPEST: usize = 16;
    if depth < DEEPEST {
        return Ok(());
    }
    let fault = whole(folder).error(format!("folders are nested more than {DEEPEST} deep"));
    Err(fault.help("look for a link to a folder above it"))
}
