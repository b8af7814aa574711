//! One Corefile, through the server's loader, as its target would take it.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use doorstep_corefile::{self as corefile, Block, Diagnostic, Directive, Environment, Parsed, Severity, Source, Word};
use doorstep_server::{Config, Link, Loader, Plugin, Remark, Request, Setup};

use crate::images::Image;
use crate::places::Places;
use crate::{Checker, Target, lint};

pub struct Subject {
    /// What the user knows it by.
    pub title: String,
    pub source: Arc<Source>,
    pub target: Target,
    pub environment: Arc<dyn Environment + Send + Sync>,
    pub places: Places,
}

pub struct Verdict {
    pub subject: Subject,
    /// Its plain DNS, with each chain in the target's order.
    pub config: Config,
    /// At their places in the Corefile.
    pub diagnostics: Vec<Diagnostic>,
}

/// Stands for a plugin that the target has and this binary lacks.
struct Foreign;

impl Plugin for Foreign {
    fn setup(_: &[Directive], _: &mut Setup<'_>) -> Result<Option<Foreign>, Diagnostic> {
        Ok(Some(Foreign))
    }

    fn explain(&self, _: &Request, link: Link<'_>) -> Vec<Remark> {
        link.remark_if(true, "is unknown to Doorstep; all below holds only if it passes the query on")
    }
}

impl Checker {
    pub(crate) fn judge(&self, subject: Subject) -> Verdict {
        let image = Image::of(subject.target);
        let mut parsed = corefile::parse(&subject.source, &*subject.environment);
        let mut diagnostics = std::mem::take(&mut parsed.diagnostics);
        let is_readable = !diagnostics.iter().any(Diagnostic::is_error);
        let (loader, refused) = self.loader_for(&subject, &mut parsed.blocks, &mut diagnostics);
        if let Some(image) = image {
            diagnostics.extend(parsed.blocks.first().and_then(|block| image.doubt(&block.keys[0])));
            diagnostics.extend(parsed.blocks.iter().flat_map(|block| image.faults(block)));
            // CoreDNS looks up the directives of a block without a key, and only then drops it.
            let names = parsed.keyless.iter().flat_map(|block| &block.directives).map(|line| &line.name);
            let unknown = names.filter(|name| !Image::is_plugin(&name.text) && !self.declared.contains(&name.text));
            diagnostics.extend(unknown.filter_map(|name| image.require(name, false).err()));
        }
        diagnostics.extend(
            parsed.blocks.iter().filter(|_| is_readable && !refused).flat_map(|block| lint::block(block, image)),
        );

        let mut config = Config::default();
        let mut by_scheme = by_scheme(parsed.blocks, image.is_some());
        if by_scheme.is_empty() && is_readable {
            by_scheme.insert(None, Vec::new());
        }
        for (scheme, blocks) in by_scheme {
            let loaded = loader.load_parsed(&subject.source, &Parsed { blocks, ..Parsed::default() });
            diagnostics.extend(loaded.diagnostics.into_iter().filter_map(|found| for_image(found, image)));
            if scheme.is_none() {
                config = loaded.config;
            }
        }
        diagnostics.extend(image.and_then(|image| image.late_view(&config)));
        if let Some(order) = image.map(Image::order) {
            // Custom images mostly put their own plugins among those that answer.
            let rank = |name| {
                order.iter().position(|known| *known == name).or(order.iter().position(|known| *known == "template"))
            };
            config.blocks.iter_mut().for_each(|block| block.chain.sort_by_key(|stage| rank(stage.name)));
        }
        Verdict { subject, config, diagnostics: one_for_each_word(diagnostics) }
    }

    /// A loader that knows just the target's directives. Those that the target lacks are reported and taken out, and
    /// the flag says whether there were any.
    fn loader_for(&self, subject: &Subject, blocks: &mut [Block], found: &mut Vec<Diagnostic>) -> (Loader, bool) {
        let (image, before) = (Image::of(subject.target), found.len());
        let mut foreign = BTreeSet::new();
        for block in blocks {
            block.directives.retain(|Directive { name, options, .. }| {
                let is_ours = self.registry.position(&name.text).is_some();
                let checked = match image {
                    _ if self.declared.contains(&name.text) => Ok(()),
                    _ if name.text.contains('.') && !options.is_empty() => Err(nested_block(name, &subject.places)),
                    Some(image) => image.require(name, is_ours),
                    None if is_ours => Ok(()),
                    None => Err(self.registry.refusal(name)),
                };
                foreign.extend((checked.is_ok() && !is_ours).then(|| name.text.clone()));
                checked.map_err(|fault| found.push(fault)).is_ok()
            });
        }
        let registry = foreign.into_iter().fold((*self.registry).clone(), |registry, name| {
            // A registry's names are static. These are a few, in a command that soon ends.
            match (name.leak(), registry.position("template")) {
                (name, Some(_)) => registry.with_before::<Foreign>(name, "template"),
                (name, None) => registry.with::<Foreign>(name),
            }
        });
        let (environment, default_port) = (subject.environment.clone(), self.default_port);
        (Loader { registry: Arc::new(registry), environment, default_port, offline: true }, found.len() > before)
    }
}

fn nested_block(zone: &Word, places: &Places) -> Diagnostic {
    zone.error(format!("the block for `{}` is inside another server block", zone.text)).help(match places {
        Places::Inventory(..) => "list the zone in coredns_external_zones or nodelocaldns_external_zones",
        _ => "look above for a missing `}`",
    })
}

/// Sorts out the zones that a stock image serves over another transport, so that each lot can load as plain DNS.
fn by_scheme(blocks: Vec<Block>, is_stock: bool) -> BTreeMap<Option<&'static str>, Vec<Block>> {
    let mut sorted = BTreeMap::<_, Vec<_>>::new();
    for block in blocks {
        let mut keys = BTreeMap::<_, Vec<_>>::new();
        for mut key in block.keys {
            let scheme = Image::scheme_of(&key).filter(|_| is_stock);
            key.text.drain(..scheme.map_or(0, |scheme| scheme.len() + "://".len()));
            keys.entry(scheme).or_default().push(key);
        }
        for (scheme, keys) in keys {
            sorted.entry(scheme).or_default().push(Block { keys, directives: block.directives.clone() });
        }
    }
    sorted
}

/// What only Doorstep cannot do is no fault in a stock image.
fn for_image(found: Diagnostic, image: Option<Image>) -> Option<Diagnostic> {
    match image.filter(|_| found.is_only_here) {
        None => Some(found),
        Some(image) => found.is_error().then(|| Diagnostic {
            severity: Severity::Warning,
            help: Some(format!("{image} may take it, so it is let through; `check` and `explain` pass over it")),
            ..found
        }),
    }
}

/// In the order of the text. A word with an error gets no further finding, as those follow from it.
fn one_for_each_word(mut diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let place = |found: &Diagnostic| (found.span.source().name().to_owned(), found.span.range().start);
    diagnostics.sort_by_cached_key(|found| (place(found), !found.is_error()));
    let mut faulty = HashSet::new();
    diagnostics
        .retain(|found| if found.is_error() { faulty.insert(place(found)) } else { !faulty.contains(&place(found)) });
    diagnostics
}
