//! How a directive reads its data files.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use doorstep_corefile::{Diagnostic, Source, Word};

use super::watch::{Stamp, WatchedFile};
use crate::Setup;

impl Setup<'_> {
    /// How often a file is looked at, unless its directive says otherwise.
    pub const WATCH_INTERVAL: Duration = Duration::from_secs(2);

    /// Resolves a relative path against the block's root.
    pub fn path(&mut self, path: impl AsRef<Path>) -> PathBuf {
        let path = self.block.root.as_deref().unwrap_or(Path::new("")).join(path);
        self.depend_on(path.as_os_str().as_encoded_bytes());
        path
    }

    /// Reads a data file as text, or gives `None` if it is missing.
    ///
    /// The file is looked at every `watch`, unless that is zero. When it changes, the directive is set up again.
    /// `blame` is the word that a failure points at.
    pub fn read_optional_file(
        &mut self,
        path: &Path,
        watch: Duration,
        blame: &Word,
    ) -> Result<Option<Arc<Source>>, Diagnostic> {
        if !watch.is_zero() && !self.is_offline() {
            self.files.push(WatchedFile { path: path.to_owned(), interval: watch, stamp: Stamp::of(path) });
        }
        match self.loader.environment.read_data(path) {
            Ok(bytes) => {
                self.depend_on(&bytes);
                let text =
                    String::from_utf8(bytes).unwrap_or_else(|bad| String::from_utf8_lossy(bad.as_bytes()).into_owned());
                Ok(Some(Source::new(path.display().to_string(), text)))
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound || self.is_placeholder(blame) => Ok(None),
            Err(error) => {
                let fault = blame.error(format!("cannot read `{}`: {error}", path.display()));
                Err(fault.help("name a file that the server's user may read"))
            }
        }
    }

    /// As [`Setup::read_optional_file`], for a file that may be missing only offline.
    pub fn read_required_file(
        &mut self,
        path: &Path,
        watch: Duration,
        blame: &Word,
    ) -> Result<Option<Arc<Source>>, Diagnostic> {
        match self.read_optional_file(path, watch, blame)? {
            None if !self.is_offline() => Err(blame
                .error(format!("there is no file `{}`", path.display()))
                .help("create it, or correct the path")),
            found => Ok(found),
        }
    }

    /// Reads and watches the file that `word` names. It may be missing only offline, which gives `None`.
    pub fn read_file(&mut self, word: &Word) -> Result<Option<Arc<Source>>, Diagnostic> {
        let path = self.path(&word.text);
        self.read_required_file(&path, Setup::WATCH_INTERVAL, word)
    }

    /// As [`Setup::read_file`], but a watched file may come later. A warning then says what happens `meanwhile`.
    pub fn read_awaited_file(
        &mut self,
        word: &Word,
        watch: Duration,
        meanwhile: &str,
    ) -> Result<Option<Arc<Source>>, Diagnostic> {
        let path = self.path(&word.text);
        if watch.is_zero() {
            return self.read_required_file(&path, watch, word);
        }
        let source = self.read_optional_file(&path, watch, word)?;
        if source.is_none() && !self.is_offline() {
            let warning = word.warning(format!("there is no file `{}`", path.display()));
            self.report(warning.help(format!("until it appears, {meanwhile}")));
        }
        Ok(source)
    }
}
