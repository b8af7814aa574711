//! What a directive may use while it is loaded.

use std::any::Any;
use std::sync::Arc;

use doorstep_corefile::{Diagnostic, Directive, Severity, Word};
use ring::digest;

use super::{Parts, WatchedFile};
use crate::{BlockSettings, Key, Loader, Zones};

/// One directive's view of its block and of the world.
pub struct Setup<'a> {
    /// Directives are set up in the registry's order, so this holds what earlier ones have set.
    pub block: &'a mut BlockSettings,
    pub(super) keys: &'a [Key],
    pub(super) siblings: &'a [Directive],
    pub(super) loader: &'a Loader,
    pub(super) diagnostics: &'a mut Vec<Diagnostic>,
    pub(super) files: &'a mut Vec<WatchedFile>,
    pub(super) parts: &'a mut Parts,
    pub(super) earlier_parts: &'a Parts,
    pub(super) fingerprint: digest::Context,
    pub(super) keeps_answers: bool,
}

impl Setup<'_> {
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
        Err(fault.help(format!("merge it with the one at {}", first.name.span)).mentions(&first.name.span))
    }

    /// Warns of the lines that have no effect because `chosen`, which is one of them, says otherwise.
    pub fn warn_of_others(&mut self, directives: &[Directive], chosen: &Directive) {
        let counted = chosen.to_string();
        for other in directives.iter().filter(|other| other.to_string() != counted) {
            let warning = other.name.warning(format!("this has no effect: the one at {} counts", chosen.name.span));
            self.report(warning.help("keep only one").mentions(&chosen.name.span));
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

    /// What `make` builds from `key`, as a type of the plugin's own. If this load or the last has built it already, that
    /// serves instead, and the warnings of `make` are not repeated. A `make` that reads further files runs each time.
    pub fn reuse<T: Any + Send + Sync>(
        &mut self,
        key: &[u8],
        make: impl FnOnce(&mut Self) -> Result<T, Diagnostic>,
    ) -> Result<Arc<T>, Diagnostic> {
        if let Some(part) = self.parts.find(key, self.earlier_parts) {
            return Ok(part);
        }
        // A file that is missing leaves no mark on the fingerprint, but must still be watched.
        let inputs = |setup: &Self| (setup.fingerprint(), setup.files.len());
        let before = inputs(self);
        let part = Arc::new(make(self)?);
        if inputs(self) == before {
            self.parts.insert(key, part.clone());
        }
        Ok(part)
    }

    /// What `find` says about `key` now, asked once in each load. If it fails, what the last load found serves instead,
    /// with a warning: trouble elsewhere must not hold back the other changes of a reload.
    pub fn renew<T: Any + Send + Sync>(
        &mut self,
        key: &[u8],
        find: impl FnOnce() -> Result<T, Diagnostic>,
    ) -> Result<Arc<T>, Diagnostic> {
        if let Some(part) = self.parts.get(key) {
            return Ok(part);
        }
        let part = match (find(), self.earlier_parts.get(key)) {
            (Ok(found), _) => Arc::new(found),
            (Err(fault), None) => return Err(fault),
            (Err(fault), Some(earlier)) => {
                let warning = Diagnostic { severity: Severity::Warning, ..fault };
                self.report(warning.help("what was found before serves until the next reload"));
                earlier
            }
        };
        self.parts.insert(key, part.clone());
        Ok(part)
    }

    /// Covers all that the directive has read so far: a key for [`Setup::reuse`].
    pub fn fingerprint(&self) -> [u8; 32] {
        finish(self.fingerprint.clone())
    }
}

pub(super) fn finish(context: digest::Context) -> [u8; 32] {
    context.finish().as_ref().try_into().expect("SHA-256 has 32 bytes")
}
