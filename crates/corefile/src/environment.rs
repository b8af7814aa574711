//! All that parsing needs from outside the text.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::limits;

pub trait Environment {
    /// The value of `{$name}`, if it is set.
    fn variable(&self, name: &str) -> Option<String>;

    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;

    /// Reads a file that a directive names, such as a hosts file. It may be far larger than a Corefile.
    fn read_data(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.read(path)
    }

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
        read_within(path, limits::TEXT_BYTES)
    }

    /// Refuses a file of more than [`limits::DATA_BYTES`].
    fn read_data(&self, path: &Path) -> io::Result<Vec<u8>> {
        read_within(path, limits::DATA_BYTES)
    }

    /// Like Go's `filepath.Glob`, passes over folders that cannot be read.
    fn glob(&self, pattern: &str) -> io::Result<Vec<PathBuf>> {
        Ok(glob::glob(pattern).map_err(io::Error::other)?.flatten().collect())
    }
}

fn read_within(path: &Path, limit: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(limit as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > limit {
        return Err(io::Error::new(
            io::ErrorKind::FileTooLarge,
            format!("the file is larger than {} MiB", limit >> 20),
        ));
    }
    Ok(bytes)
}
