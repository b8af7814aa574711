//! Where a stock image differs from Doorstep.

mod bind;
mod braces;
mod history;
mod rewrite;
mod syntax;
mod values;

use std::collections::HashSet;

use doorstep_corefile::{Block, Diagnostic, Word};
use doorstep_kubespray::Program;
use doorstep_plugins::joined;
use doorstep_server::Config;
use history::*;

use crate::{Target, Version};

/// One release of CoreDNS or of node-cache.
#[derive(Clone, Copy)]
pub struct Image {
    node_cache: Option<Version>,
    coredns: Version,
}

impl Image {
    /// `None` for Doorstep.
    pub fn of(target: Target) -> Option<Image> {
        match target.program {
            Program::Doorstep => None,
            Program::CoreDns => Some(Image { node_cache: None, coredns: target.version.unwrap_or(NEWEST_COREDNS) }),
            Program::NodeCache => {
                let version = target.version.unwrap_or(NEWEST_NODE_CACHE);
                let &(_, coredns) = EMBEDDED_COREDNS.iter().rfind(|(since, _)| *since <= version)?;
                Some(Image { node_cache: Some(version), coredns })
            }
        }
    }

    /// The plugins of its CoreDNS, in the order that a query meets them.
    pub fn order(self) -> Vec<&'static str> {
        let mut order: Vec<_> = PLUGINS.split(' ').collect();
        for (_, moved, next) in MOVES.into_iter().filter(|(release, ..)| self.coredns < *release) {
            order.retain(|name| *name != moved);
            order.insert(order.iter().position(|name| *name == next).unwrap_or(0), moved);
        }
        order
    }

    pub fn runs_before(self, first: &str, second: &str) -> bool {
        self.order().into_iter().find(|name| [first, second].contains(name)) == Some(first)
    }

    /// Whether some release of CoreDNS has this directive.
    pub fn is_plugin(name: &str) -> bool {
        is_in(PLUGINS, name)
    }

    /// The schemes besides `dns://` that some release serves.
    pub fn scheme_of(key: &Word) -> Option<&'static str> {
        let (written, _) = key.text.split_once("://")?;
        SCHEMES.iter().map(|(scheme, _)| *scheme).find(|scheme| *scheme == written)
    }

    /// Refuses a directive that the image lacks.
    pub fn require(self, name: &Word, in_doorstep: bool) -> Result<(), Diagnostic> {
        let text = name.text.as_str();
        let in_coredns = Image::is_plugin(text);
        let declare = format!("if yours is a custom image that has it, pass `--plugin {text}`");
        let lacks = |help: String| Err(name.error(format!("{self} has no `{text}` directive")).help(help));
        if !in_coredns && !in_doorstep {
            let fault = name.error(format!("{self} has no `{text}` directive")).help(declare);
            return Err(if text == "proxy" {
                fault.help("write `forward`")
            } else {
                fault.suggest(text, PLUGINS.split(' '))
            });
        }
        let since = NODE_CACHE_PLUGINS.iter().find(|(names, _)| is_in(names, text));
        match (self.node_cache, since) {
            _ if !in_coredns => lacks("only Doorstep has it".into()),
            (Some(_), None) if in_doorstep => lacks(format!("CoreDNS and Doorstep have it; {declare}")),
            (Some(_), None) => lacks(format!("CoreDNS has it; {declare}")),
            (Some(version), Some((_, since))) if version < *since => {
                lacks(format!("it needs node-cache {since} or later"))
            }
            (Some(_), Some(_)) => Ok(()),
            (None, _) => match NEWER_PLUGINS.iter().find(|(newer, _)| *newer == text) {
                Some(&(_, since)) => self.since(since, name, &format!("`{text}` directive")).map_or(Ok(()), Err),
                None => Ok(()),
            },
        }
    }

    /// What the image refuses or misreads in a block, though Doorstep may not.
    pub fn faults(self, block: &Block) -> Vec<Diagnostic> {
        let mut found = Vec::from_iter(block.keys.iter().filter_map(|key| self.key_fault(key, block)));
        found.extend(bind::faults(self, block));
        for (index, directive) in block.directives.iter().enumerate() {
            let directive = &*joined::split(directive);
            let name = directive.name.text.as_str();
            for option in &directive.options {
                let newer = NEWER_OPTIONS.iter().find(|(of, newer, _)| *of == name && *newer == option.name.text);
                found.extend(newer.and_then(|&(_, newer, since)| {
                    self.since(since, &option.name, &format!("option `{newer}` of `{name}`"))
                }));
            }
            found.extend(braces::fault(self, directive, &block.directives[index + 1..]));
            found.extend(values::faults(self, directive));
            found.extend(syntax::faults(self, directive));
        }
        found
    }

    /// A warning if the tables do not reach back to this release.
    pub fn doubt(self, at: &Word) -> Option<Diagnostic> {
        (self.coredns < OLDEST_COREDNS).then(|| {
            let doubt = at.warning(format!("{self} is too old to be judged fully"));
            doubt.help(format!("whatever CoreDNS {OLDEST_COREDNS} has is let through"))
        })
    }

    /// A block with a `view`, below one without for the same zone and address.
    pub fn late_view(self, config: &Config) -> Option<Diagnostic> {
        let mut taken = HashSet::new();
        for block in config.blocks.iter().filter(|_| self.coredns < Version(1, 14, 3)) {
            let mut served = block.listeners().map(|(address, key)| (address, &key.zone));
            match &block.settings.view {
                None => taken.extend(served),
                Some(view) if served.any(|place| taken.contains(&place)) => {
                    let fault = view.span.error(format!("{self} refuses a view below the zone's block without one"));
                    return Some(fault.help("move this block above the other"));
                }
                Some(_) => {}
            }
        }
        None
    }

    fn key_fault(self, key: &Word, block: &Block) -> Option<Diagnostic> {
        if let Some(fault) = values::zone_fault(self, key) {
            return Some(fault);
        }
        let has_capitals = key.text.contains(|c: char| c.is_ascii_uppercase()) && !key.text.contains(['_', '/']);
        if has_capitals && self.coredns < Version(1, 14, 7) {
            let doubt = key.warning(format!("in {self}, no query matches a zone that has capitals"));
            return Some(doubt.help("write it in lower case"));
        }
        let &(scheme, since) = SCHEMES.iter().find(|(scheme, _)| Image::scheme_of(key) == Some(scheme))?;
        let lacks_tls = is_in("quic https3", scheme) && block.directives.iter().all(|line| line.name.text != "tls");
        self.since(since, key, &format!("`{scheme}://`")).or_else(|| {
            lacks_tls.then(|| self.refuses(key, &format!("`{scheme}://` without `tls`"), "add `tls CERTIFICATE KEY`"))
        })
    }

    fn refuses(self, word: &Word, what: &str, help: &str) -> Diagnostic {
        word.error(format!("{self} refuses {what}")).help(help)
    }

    /// The error for `word`, if CoreDNS got `feature` only in a later `release`.
    fn since(self, release: Version, word: &Word, feature: &str) -> Option<Diagnostic> {
        if self.coredns.max(OLDEST_COREDNS) >= release {
            return None;
        }
        let first_node_cache =
            EMBEDDED_COREDNS.iter().find(|(own, inside)| *inside >= release && *own <= NEWEST_NODE_CACHE);
        let help = match (self.node_cache, first_node_cache) {
            _ if release == UNRELEASED => format!("no release up to CoreDNS {NEWEST_COREDNS} has it"),
            (None, _) => format!("it needs CoreDNS {release} or later"),
            (Some(_), Some((node_cache, _))) => format!("it needs node-cache {node_cache} or later"),
            (Some(_), None) => format!("it needs CoreDNS {release}, which no node-cache up to {NEWEST_NODE_CACHE} has"),
        };
        Some(word.error(format!("{self} has no {feature}")).help(help))
    }
}

/// Whether `word` is one of the words of `list`.
pub fn is_in(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

impl std::fmt::Display for Image {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.node_cache {
            Some(version) => write!(f, "node-cache {version}"),
            None => write!(f, "CoreDNS {}", self.coredns),
        }
    }
}
