//! The files and variables that a Corefile is checked with.

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use doorstep_corefile::{Environment, System};

/// The machine that checks a plain Corefile.
pub struct Workstation {
    pub runs_here: bool,
}

impl Environment for Workstation {
    fn variable(&self, name: &str) -> Option<String> {
        System.variable(name)
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        System.read(path)
    }

    fn read_data(&self, path: &Path) -> io::Result<Vec<u8>> {
        // Every machine has these, and this one's say nothing about the server's.
        if !self.runs_here && ["/etc/resolv.conf", "/etc/hosts"].iter().any(|own| path == Path::new(own)) {
            return Err(io::ErrorKind::NotFound.into());
        }
        System.read_data(path)
    }

    fn glob(&self, pattern: &str) -> io::Result<Vec<PathBuf>> {
        System.glob(pattern)
    }

    fn lacks_variables(&self) -> bool {
        true
    }
}

/// What is known of a pod. Nothing of this machine shows through.
#[derive(Default)]
pub struct Pod {
    pub files: BTreeMap<PathBuf, Arc<str>>,
    pub variables: HashMap<String, String>,
}

impl Environment for Pod {
    fn variable(&self, name: &str) -> Option<String> {
        self.variables.get(name).cloned()
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.files.get(path).map(|text| text.as_bytes().to_vec()).ok_or_else(|| io::ErrorKind::NotFound.into())
    }

    fn glob(&self, pattern: &str) -> io::Result<Vec<PathBuf>> {
        let pattern = glob::Pattern::new(pattern).map_err(io::Error::other)?;
        let options = glob::MatchOptions { require_literal_separator: true, ..glob::MatchOptions::new() };
        Ok(self.files.keys().filter(|path| pattern.matches_path_with(path, options)).cloned().collect())
    }

    fn lacks_variables(&self) -> bool {
        true
    }
}
