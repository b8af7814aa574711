//! All that parsing needs from outside the text.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::limits;

pub trait Environment {
    /// The value of `{$name}`, if it is set.
    fn variable(&self, name: &str) -> Option<String>;

    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;

    /// The paths that match, in any order. A `*`, `?` or `[` that stands for itself is in brackets.
    fn glob(&self, pattern: &str) -> io::Result<Vec<PathBuf>>;

    /// Whether the server will run with other variables than these, as when a Corefile is checked elsewhere.
    /// An `import` that holds an unset variable is then passed over with a warning.
    fn lacks_variables(&self) -> bool {
        false
    }
}

/// This process's variables and file system.
#[derive(Clone, Copy, Debug, Default)]
pub struct System;

impl Environment for System {
    fn variable(&self, name: &str) -> Option<String> {
        std::env::var_os(name).map(|value| value.to_string_lossy().into_owned())
    }

    /// Refuses a file of more than [`limits::TEXT_BYTES`].
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        File::open(path)?.take(limits::TEXT_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        if bytes.len() > limits::TEXT_BYTES {
            let message = format!("the file is larger than {} MiB", limits::TEXT_BYTES >> 20);
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
        }
        Ok(bytes)
    }

    /// Like Go's `filepath.Glob`, passes over folders that cannot be read.
    fn glob(&self, pattern: &str) -> io::Result<Vec<PathBuf>> {
        Ok(glob::glob(pattern).map_err(io::Error::other)?.flatten().collect())
    }
}
