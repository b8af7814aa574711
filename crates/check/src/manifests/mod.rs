//! The Corefiles in Kubernetes objects, as `kubectl get` and `helm template` print them.

mod workload;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use doorstep_corefile::{Source, Span};
use doorstep_kubespray::{Kind, Node, Program, yaml_documents};

use crate::files::Pod;
use crate::judge::Subject;
use crate::places::Places;
use crate::{Checker, Report, Target};

/// Where the usual manifests mount a ConfigMap.
const USUAL_FOLDER: &str = "/etc/coredns";
/// Corefiles in one input. Each may import all the others' text, so this bounds the work.
const MAX_COREFILES: usize = 1000;

/// A ConfigMap's namespace and name.
type MapName<'a> = (&'a str, &'a str);
type ConfigMaps<'a> = BTreeMap<MapName<'a>, &'a Node>;

/// A key of a ConfigMap.
#[derive(Clone, Copy)]
struct File<'a> {
    map: MapName<'a>,
    key: &'a str,
    value: &'a Node,
}

/// A Corefile, with what is known of the process that reads it.
struct Found<'a> {
    path: PathBuf,
    files: BTreeMap<PathBuf, File<'a>>,
    variables: HashMap<String, String>,
    target: Target,
    port: Option<u16>,
}

/// No Corefile has a line like `kind: List`, or opens with `{"`.
pub fn is_manifest(text: &str) -> bool {
    let text = text.trim_start_matches('\u{feff}');
    let is_json = text.trim_start().strip_prefix('{').is_some_and(|rest| rest.trim_start().starts_with('"'));
    let mut lines = text.lines().map(|line| line.trim_start_matches([' ', '-', '{']));
    is_json || lines.any(|line| line.starts_with("apiVersion: ") || line.starts_with("kind: "))
}

pub fn check(checker: &Checker, source: &Arc<Source>) -> Report {
    let mut report = Report::default();
    let documents = yaml_documents(source).map_err(|fault| report.note(fault)).unwrap_or_default();
    let mut objects = Vec::new();
    documents.iter().for_each(|document| flatten(document, &mut objects));
    let mut maps = ConfigMaps::new();
    for object in objects.iter().filter(|object| text(object, &["kind"]) == Some("ConfigMap")) {
        // Lists from several clusters, or versions of one file, may be joined. None may go unchecked.
        if maps.insert(name_of(object), object).is_some() && keys(object, name_of(object)).any(is_corefile) {
            let name = at(object, &["metadata", "name"]).unwrap_or(object);
            report.note(name.span.error("this ConfigMap is here twice").help("check each version on its own"));
        }
    }

    let mut found: Vec<_> =
        objects.iter().flat_map(|object| workload::corefiles(object, &maps)).take(MAX_COREFILES + 1).collect();
    let claimed: HashSet<_> =
        found.iter().map(|found| (found.files[&found.path].map, found.files[&found.path].key)).collect();
    let unclaimed = maps
        .iter()
        .flat_map(|(&name, map)| keys(map, name))
        .filter(|file| is_corefile(*file) && !claimed.contains(&(file.map, file.key)));
    found.extend(unclaimed.take(MAX_COREFILES + 1).map(|file| alone(file, &maps)));

    let start = Span::new(source, 0..0);
    if found.len() > MAX_COREFILES {
        report.note(start.error(format!("there are more than {MAX_COREFILES} Corefiles")).help("check them in parts"));
        return report;
    }
    if found.is_empty() && report.errors() == 0 {
        let fault = start.error("these manifests hold no Corefile");
        report.note(fault.help("include a ConfigMap with a key whose name starts with `Corefile`"));
    }
    let programs: Vec<_> = found.iter().map(|found| found.target.program).collect();
    for found in found {
        let own = Checker { default_port: found.port.unwrap_or(checker.default_port), ..checker.clone() };
        let target = checker.target_among(found.target, &programs);
        report.add(own.judge(subject(found, target)));
    }
    report
}

fn subject(found: Found<'_>, target: Target) -> Subject {
    let content = |file: &File<'_>| match &file.value.kind {
        Kind::Text(text) => text.clone(),
        _ => file.value.as_scalar().unwrap_or_default().into(),
    };
    let own = &found.files[&found.path];
    let files = found.files.iter().map(|(path, file)| (path.clone(), content(file))).collect();
    let values = found.files.iter().map(|(path, file)| (path.display().to_string(), file.value.span.clone()));
    Subject {
        title: format!("{}/{}", own.map.1, own.key),
        source: Source::new(found.path.display().to_string(), &*content(own)),
        target,
        environment: Arc::new(Pod { files, variables: found.variables }),
        places: Places::Values(values.collect()),
    }
}

fn is_corefile(file: File<'_>) -> bool {
    file.key.starts_with("Corefile")
}

/// A Corefile that no workload here reads. Its names are all that hint at its image.
fn alone<'a>(file: File<'a>, maps: &ConfigMaps<'a>) -> Found<'a> {
    let path = |file: File<'_>| Path::new(USUAL_FOLDER).join(file.key);
    Found {
        path: path(file),
        files: keys(maps[&file.map], file.map).map(|file| (path(file), file)).collect(),
        variables: HashMap::new(),
        target: Target::of_name(file.key).or(Target::of_name(file.map.1)).unwrap_or(Target::newest(Program::Doorstep)),
        port: None,
    }
}

/// Takes objects out of `List`s and plain lists.
fn flatten<'a>(node: &'a Node, objects: &mut Vec<&'a Node>) {
    match &at(node, &["items"]).unwrap_or(node).kind {
        Kind::List(items) => items.iter().for_each(|item| flatten(item, objects)),
        _ => objects.push(node),
    }
}

fn name_of(object: &Node) -> MapName<'_> {
    ["namespace", "name"].map(|field| text(object, &["metadata", field]).unwrap_or_default()).into()
}

fn keys<'a>(object: &'a Node, map: MapName<'a>) -> impl Iterator<Item = File<'a>> {
    let data = at(object, &["data"]).and_then(|data| if let Kind::Map(map) = &data.kind { Some(&**map) } else { None });
    data.into_iter().flatten().map(move |(key, entry)| File { map, key, value: &entry.value })
}

fn at<'a>(node: &'a Node, path: &[&str]) -> Option<&'a Node> {
    path.iter()
        .try_fold(node, |node, key| if let Kind::Map(map) = &node.kind { Some(&map.get(*key)?.value) } else { None })
}

fn text<'a>(node: &'a Node, path: &[&str]) -> Option<&'a str> {
    if let Kind::Text(text) = &at(node, path)?.kind { Some(text) } else { None }
}

fn list<'a>(node: &'a Node, path: &[&str]) -> &'a [Node] {
    if let Some(Kind::List(items)) = at(node, path).map(|node| &node.kind) { items } else { &[] }
}
