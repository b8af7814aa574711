//! What a directive may use while it is loaded.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use doorstep_corefile::{Diagnostic, Directive, Source, Word};
use ring::digest;

use super::watch::{Stamp, WatchedFile};
use crate::{BlockSettings, Endpoint, HttpView, Key, ListenAddress, Loader, Page, Zones};

/// One directive's view of its block and of the world.
pub struct Setup<'a> {
    /// Directives are set up in the registry's order, so this holds what earlier ones have set.
    pub block: &'a mut BlockSettings,
    pub(super) keys: &'a [Key],
    pub(super) siblings: &'a [Directive],
    pub(super) loader: &'a Loader,
    pub(super) diagnostics: &'a mut Vec<Diagnostic>,
    pub(super) files: &'a mut Vec<WatchedFile>,
    pub(super) fingerprint: digest::Context,
    pub(super) keeps_answers: bool,
}

impl Setup<'_> {
    /// How often a file is looked at, unless its directive says otherwise.
    pub const WATCH_INTERVAL: Duration = Duration::from_secs(2);

    pub fn keys(&self) -> &[Key] {
        self.keys
    }

    /// The zones that `words` name, or the block's own if there are none.
    pub fn zones(&self, words: &[Word]) -> Result<Zones, Diagnostic> {
        if words.is_empty() {
            return Ok(self.keys.iter().map(|key| key.zone.clone()).collect());
        }
        Zones::parse(&words.iter().map(|word| self.fill_placeholder(word)).collect::<Vec<_>>())
    }

    /// The only line of a directive that cannot be repeated.
    pub fn once<'d>(&self, directives: &'d [Directive]) -> Result<&'d Directive, Diagnostic> {
        let first = &directives[0];
        let Some(second) = directives.get(1) else { return Ok(first) };
        let fault = second.name.error(format!("`{}` can stand only once in a block", second.name.text));
        Err(fault.help(format!("merge it with the one at {}", first.name.span)))
    }

    /// Warns of the lines that have no effect because `chosen`, which is one of them, says otherwise.
    pub fn warn_of_others(&mut self, directives: &[Directive], chosen: &Directive) {
        for other in directives.iter().filter(|other| other.to_string() != chosen.to_string()) {
            let warning = other.name.warning(format!("this has no effect: the one at {} counts", chosen.name.span));
            self.report(warning.help("keep only one"));
        }
    }

    /// Reads each item, and reports each fault rather than stopping at the first.
    pub fn each<'d, I, T>(
        &mut self,
        items: &'d [I],
        mut read: impl FnMut(&mut Self, &'d I) -> Result<T, Diagnostic>,
    ) -> Vec<T> {
        items.iter().filter_map(|item| read(self, item).map_err(|fault| self.report(fault)).ok()).collect()
    }

    /// Refuses arguments and options on each line.
    pub fn bare(&mut self, directives: &[Directive]) {
        self.each(directives, |_, directive| directive.exactly::<0>().and_then(|_| directive.no_options()));
    }

    /// Adds a warning, or an error that fails the load.
    pub fn report(&mut self, diagnostic: Diagnostic) {
        self.diagnostics.push(diagnostic);
    }

    /// Whether the block also has the directive `name`. Reach its plugin with [`crate::Link::plugin`].
    pub fn has(&mut self, name: &str) -> bool {
        let found = self.sibling(name).is_some();
        self.depend_on(&[found.into()]);
        found
    }

    /// The block's first line of the directive `name`, to warn of settings that do not go together.
    pub fn sibling(&self, name: &str) -> Option<&Directive> {
        self.siblings.iter().find(|directive| directive.name.text == name)
    }

    /// Whether the Corefile is only being checked, far from where it will run.
    pub fn is_offline(&self) -> bool {
        self.loader.offline
    }

    /// Whether a word's true value is unknown here, so that it cannot be judged.
    pub fn is_placeholder(&self, word: &Word) -> bool {
        self.loader.is_placeholder(word)
    }

    fn fill_placeholder(&self, word: &Word) -> Word {
        let mut word = word.clone();
        if self.is_placeholder(&word) {
            word.text = "placeholder.invalid".to_owned();
        }
        word
    }

    pub fn variable(&mut self, name: &str) -> Option<String> {
        let value = self.loader.environment.variable(name);
        self.depend_on(value.as_deref().unwrap_or_default().as_bytes());
        value
    }

    /// Adds to what decides whether a reload keeps this plugin. Its lines, its block's zones and its files count already.
    pub fn depend_on(&mut self, bytes: &[u8]) {
        self.fingerprint.update(&bytes.len().to_be_bytes());
        self.fingerprint.update(bytes);
    }

    /// Declares that the plugin stores what later plugins answer, so a reload keeps it only if it keeps them all.
    pub fn keeps_answers(&mut self) {
        self.keeps_answers = true;
    }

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

    /// Serves `path` over HTTP, at the directive's only argument or else at `default_address`.
    pub fn serve_http(
        &mut self,
        directive: &Directive,
        default_address: &str,
        path: &'static str,
        handler: impl Fn(&HttpView<'_>) -> Page + Send + Sync + 'static,
    ) -> Result<ListenAddress, Diagnostic> {
        let word = directive.between(0, 1)?.first().filter(|word| !self.is_placeholder(word));
        let text = word.map_or(default_address, |word| &word.text);
        let address = text.parse().or_else(|help| {
            let named = text.rsplit_once(':').filter(|(host, _)| host.starts_with(|c: char| c.is_ascii_alphabetic()));
            let resolved = match named {
                Some((host, port)) if self.is_offline() && !host.contains(':') => {
                    port.parse().ok().map(ListenAddress::wildcard)
                }
                Some(_) if !self.is_offline() => ListenAddress::resolve(text),
                _ => None,
            };
            resolved.ok_or_else(|| word.unwrap_or(&directive.name).invalid("an address with a port").help(help))
        })?;
        self.block.endpoints.push(Endpoint {
            address,
            path,
            span: directive.name.span.clone(),
            handler: Arc::new(handler),
        });
        Ok(address)
    }
}
