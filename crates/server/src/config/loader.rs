//! The one loader, which start, reload, `check`, `render` and `explain` share.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::fmt::Write;
use std::sync::Arc;

use doorstep_corefile::{self as corefile, Diagnostic, Directive, Environment, Source, System, Word};
use doorstep_wire::Name;
use ring::digest;

use super::Parts;
use super::block::Stage;
use super::setup::finish;
use crate::{Block, BlockSettings, Config, Key, ListenAddress, Registry, Setup};

#[derive(Clone)]
pub struct Loader {
    pub registry: Arc<Registry>,
    pub environment: Arc<dyn Environment + Send + Sync>,
    /// For keys that name no port.
    pub default_port: u16,
    /// The Corefile will run elsewhere: placeholders, unset variables, interfaces and missing files are no faults.
    pub offline: bool,
}

/// The configuration may be served only if no diagnostic is an error.
pub struct Loaded {
    pub config: Config,
    /// In the order of the text.
    pub diagnostics: Vec<Diagnostic>,
}

impl Loaded {
    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }
}

impl Loader {
    /// Loads for this process and this machine.
    pub fn new(registry: Arc<Registry>) -> Loader {
        Loader { registry, environment: Arc::new(System), default_port: 53, offline: false }
    }

    pub fn load(&self, source: &Arc<Source>) -> Loaded {
        self.load_parsed(source, &corefile::parse(source, &*self.environment))
    }

    /// Loads what was parsed from `source`, perhaps after changing it.
    pub fn load_parsed(&self, source: &Arc<Source>, parsed: &corefile::Parsed) -> Loaded {
        self.load_after(&Parts::default(), source, parsed)
    }

    pub(crate) fn load_after(&self, earlier_parts: &Parts, source: &Arc<Source>, parsed: &corefile::Parsed) -> Loaded {
        let mut loaded = Loaded { config: Config::default(), diagnostics: parsed.diagnostics.clone() };
        for block in &parsed.blocks {
            let first = loaded.diagnostics.len();
            self.load_block(block, earlier_parts, &mut loaded);
            loaded.diagnostics[first..]
                .sort_by_cached_key(|fault| (fault.span.source().name().to_owned(), fault.span.range().start));
        }
        if parsed.blocks.is_empty() && !loaded.has_errors() {
            let fault = corefile::Span::new(source, 0..0).error("there is no server block");
            loaded.diagnostics.push(fault.help("write one, such as `. { ... }` with a directive on each line"));
        }
        report_overlaps(&loaded.config, &mut loaded.diagnostics);
        loaded
    }

    pub(super) fn is_placeholder(&self, word: &Word) -> bool {
        self.offline
            && (word.has_unset_variable() || word.text.contains("__PILLAR__") || word.text.contains("__PROMETHEUS__"))
    }

    fn load_block(&self, written: &corefile::Block, earlier_parts: &Parts, loaded: &mut Loaded) {
        let Loaded { config, diagnostics } = loaded;
        let keys = self.load_keys(&written.keys, diagnostics);
        let groups = group(&written.directives, &self.registry, diagnostics);
        if keys.is_empty() {
            return;
        }

        let mut of_keys = digest::Context::new(&digest::SHA256);
        keys.iter().for_each(|key| of_keys.update(&[key.zone.as_wire(), &key.port.to_be_bytes()].concat()));
        let (mut settings, mut directives, mut chain) = (BlockSettings::default(), Vec::new(), Vec::new());
        let mut text = String::new();
        for (position, lines) in &groups {
            let (name, set_up) = self.registry.entries[*position];
            let mut setup = Setup {
                block: &mut settings,
                keys: &keys,
                siblings: &written.directives,
                loader: self,
                diagnostics,
                files: &mut config.files,
                parts: &mut config.parts,
                earlier_parts,
                fingerprint: of_keys.clone(),
                keeps_answers: false,
            };
            for line in lines.iter() {
                text.clear();
                let _ = write!(text, "{line}");
                setup.depend_on(text.as_bytes());
            }
            match set_up(lines, &mut setup) {
                Ok(Some(plugin)) => {
                    let (span, fingerprint) = (lines[0].name.span.clone(), setup.fingerprint());
                    chain.push((Stage { name, span, plugin, fingerprint }, setup.keeps_answers));
                }
                Ok(None) => {}
                Err(fault) => diagnostics.push(fault),
            }
            directives.push(name);
        }
        config.blocks.push(Block { keys, settings, directives, chain: link_fingerprints(chain) });
    }

    fn load_keys(&self, words: &[Word], diagnostics: &mut Vec<Diagnostic>) -> Vec<Key> {
        let mut keys = Vec::new();
        for word in words {
            let is_placeholder = self.is_placeholder(word);
            match Key::parse(word, self.default_port) {
                Ok(parsed) if !(self.offline && word.has_unset_variable()) => {
                    keys.extend(parsed.into_iter().map(|key| Key { is_placeholder, ..key }));
                }
                Err(fault) if !is_placeholder => diagnostics.push(fault),
                // The zone is unknown here, so it gets a name that clashes with no other.
                _ => {
                    let labels = [word.span.range().start.to_string(), "placeholder".into(), "invalid".into()];
                    let zone = Name::under(labels, &Name::root()).unwrap_or_default();
                    keys.push(Key { zone, port: self.default_port, span: word.span.clone(), is_placeholder });
                }
            }
        }
        keys
    }
}

/// The lines of each directive, by its position in the registry. Those that stand together are not copied.
fn group<'a>(
    lines: &'a [Directive],
    registry: &Registry,
    faults: &mut Vec<Diagnostic>,
) -> BTreeMap<usize, Cow<'a, [Directive]>> {
    let mut groups = BTreeMap::<_, Cow<'_, [Directive]>>::new();
    for run in lines.chunk_by(|a, b| a.name.text == b.name.text) {
        match registry.position(&run[0].name.text) {
            Some(position) => {
                _ = groups
                    .entry(position)
                    .and_modify(|group| group.to_mut().extend_from_slice(run))
                    .or_insert(run.into())
            }
            None => faults.extend(run.iter().map(|line| registry.refusal(&line.name))),
        }
    }
    groups
}

/// Makes the fingerprint of each stage that keeps answers cover the stages that give them.
fn link_fingerprints(mut chain: Vec<(Stage, bool)>) -> Vec<Stage> {
    let mut from_here = digest::Context::new(&digest::SHA256);
    for (stage, keeps_answers) in chain.iter_mut().rev() {
        from_here.update(&stage.fingerprint);
        if *keeps_answers {
            stage.fingerprint = finish(from_here.clone());
        }
    }
    chain.into_iter().map(|(stage, _)| stage).collect()
}

/// A zone may be served once on each address, unless views tell the blocks apart and come first.
fn report_overlaps(config: &Config, diagnostics: &mut Vec<Diagnostic>) {
    let mut without_view = HashMap::<(&Name, u16), Vec<(ListenAddress, &Key)>>::new();
    for block in &config.blocks {
        for (address, key) in block.listeners() {
            let others = without_view.entry((&key.zone, key.port)).or_default();
            let everywhere = ListenAddress::wildcard(key.port);
            let earlier =
                others.iter().find(|(other, _)| *other == address || *other == everywhere || address == everywhere);
            let found = match (earlier, &block.settings.view) {
                (None, None) => {
                    others.push((address, key));
                    continue;
                }
                (Some((_, first)), None) => {
                    let fault = key.span.error(format!("`{}` is already served on port {}", key.zone, key.port));
                    let other = &first.span;
                    fault
                        .help(format!(
                            "merge this block with the one at {other}, or give each its own `bind` or `view`"
                        ))
                        .mentions(other)
                }
                (Some((other, first)), Some(view)) if *other == address => {
                    let (name, zone, other) = (&view.name, &key.zone, &first.span);
                    let why =
                        format!("the view `{name}` gets no query for `{zone}`: the block at {other} takes them all");
                    key.span.warning(why).help("put the block without a view last").mentions(other)
                }
                (_, Some(_)) => continue,
            };
            if diagnostics.last().is_none_or(|last| last.span != key.span) {
                diagnostics.push(found);
            }
        }
    }
}
