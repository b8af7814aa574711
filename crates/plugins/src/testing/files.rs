//! A file system in memory.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};

use doorstep_corefile::Environment;

pub struct Files(HashMap<PathBuf, String>);

impl Files {
    pub fn new(files: &[(&str, &str)]) -> Files {
        Files(files.iter().map(|&(path, text)| (path.into(), text.into())).collect())
    }
}

impl Environment for Files {
    fn variable(&self, _name: &str) -> Option<String> {
        None
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.0.get(path).map(|text| text.clone().into_bytes()).ok_or_else(|| io::ErrorKind::NotFound.into())
    }

    fn glob(&self, _pattern: &str) -> io::Result<Vec<PathBuf>> {
        Ok(Vec::new())
    }
}
