//! Which Corefile a container reads, and what else it sees.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use doorstep_kubespray::{Node, Program};

use super::{ConfigMaps, File, Found, at, keys, list, name_of, text};
use crate::Target;

/// node-cache writes the file that it serves from this one, if it is there.
const DEFAULT_BASE: &str = "/etc/coredns/Corefile.base";

pub fn corefiles<'a>(object: &'a Node, maps: &ConfigMaps<'a>) -> Vec<Found<'a>> {
    let Some(pod) = at(object, &["spec", "template", "spec"]).or(at(object, &["spec"])) else { return Vec::new() };
    let read = |container: &'a Node| {
        let target = Target::of_image(text(container, &["image"])?)?;
        let words = ["command", "args"].iter().flat_map(|field| list(container, &[field]));
        let words: Vec<_> = words.filter_map(Node::as_scalar).collect();
        let files = mounted(container, pod, name_of(object).0, maps);
        let is_cache = target.program == Program::NodeCache || flag(&words, "localip").is_some();
        let base = is_cache.then(|| flag(&words, "basecorefile").unwrap_or(DEFAULT_BASE));
        let folder = Path::new(text(container, &["workingDir"]).unwrap_or("/"));
        let mut paths =
            base.into_iter().chain([flag(&words, "conf").unwrap_or("Corefile")]).map(|path| folder.join(path));
        let path = paths.find(|path| files.contains_key(path))?;
        let variable = |entry| Some((text(entry, &["name"])?.to_owned(), at(entry, &["value"])?.as_scalar()?));
        // Kubernetes fills in `$(NAME)`, so such a value is unknown here.
        let variables =
            list(container, &["env"]).iter().filter_map(variable).filter(|(_, value)| !value.contains("$("));
        let port = flag(&words, "dns.port").or(flag(&words, "p")).and_then(|port| port.parse().ok());
        Some(Found { path, files, variables: variables.collect(), target, port })
    };
    list(pod, &["containers"]).iter().filter_map(read).collect()
}

/// The last value of a flag in Go's syntax.
fn flag<'a>(words: &'a [String], name: &str) -> Option<&'a str> {
    words.iter().enumerate().rev().find_map(|(index, word)| {
        match word.strip_prefix('-')?.trim_start_matches('-').strip_prefix(name)? {
            "" => words.get(index + 1).map(String::as_str),
            rest => rest.strip_prefix('='),
        }
    })
}

fn mounted<'a>(
    container: &'a Node,
    pod: &'a Node,
    namespace: &'a str,
    maps: &ConfigMaps<'a>,
) -> BTreeMap<PathBuf, File<'a>> {
    let mut files = BTreeMap::new();
    for mount in list(container, &["volumeMounts"]) {
        let volume = list(pod, &["volumes"]).iter().find(|volume| text(volume, &["name"]) == text(mount, &["name"]));
        let (Some(volume), Some(folder)) = (volume, text(mount, &["mountPath"])) else { continue };
        let sources = list(volume, &["projected", "sources"]).iter().chain([volume]);
        for (path, file) in sources
            .filter_map(|source| at(source, &["configMap"]))
            .flat_map(|source| projected(source, namespace, maps))
        {
            match text(mount, &["subPath"]) {
                None => files.insert(Path::new(folder).join(path), file),
                Some(only) if only == path => files.insert(folder.into(), file),
                Some(_) => None,
            };
        }
    }
    files
}

/// The files that a volume makes of a ConfigMap, by their paths within it.
fn projected<'a>(source: &'a Node, namespace: &'a str, maps: &ConfigMaps<'a>) -> Vec<(&'a str, File<'a>)> {
    let name = text(source, &["name"]).unwrap_or_default();
    // An object without a namespace gets that of `kubectl -n`.
    let is_it = |(map, _): &(&(&str, &str), _)| map.1 == name && (map.0.is_empty() || namespace.is_empty());
    let Some((&map, object)) = maps.get_key_value(&(namespace, name)).or_else(|| maps.iter().find(is_it)) else {
        return Vec::new();
    };
    match list(source, &["items"]) {
        [] => keys(object, map).map(|file| (file.key, file)).collect(),
        items => {
            let file = |key| Some(File { map, key, value: at(object, &["data", key])? });
            items.iter().filter_map(|item| Some((text(item, &["path"])?, file(text(item, &["key"])?)?))).collect()
        }
    }
}
