//! docs/metrics.md against the source.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

/// The words of `text` that stand between two `quote`s and look like a metric's name.
fn metric_names(text: &str, quote: char) -> impl Iterator<Item = String> {
    let is_metric = |word: &&str| {
        ["coredns_", "doorstep_", "process_"].iter().any(|prefix| word.len() > prefix.len() && word.starts_with(prefix))
            && word.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_'))
    };
    text.split(quote).filter(is_metric).map(str::to_owned)
}

fn gather(folder: &Path, names: &mut BTreeSet<String>) {
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            gather(&path, names);
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            let source = fs::read_to_string(&path).unwrap();
            if source.contains("Family::") || source.contains(".family(") {
                names.extend(metric_names(&source, '"'));
            }
        }
    }
}

#[test]
fn the_manual_lists_every_metric_and_no_other() {
    let (root, mut declared) = (Path::new(env!("CARGO_MANIFEST_DIR")), BTreeSet::new());
    ["crates", "src"].iter().for_each(|folder| gather(&root.join(folder), &mut declared));
    let manual = fs::read_to_string(root.join("docs/metrics.md")).unwrap();
    let listed: BTreeSet<_> = metric_names(&manual, '`').collect();
    let astray: Vec<_> = declared.symmetric_difference(&listed).collect();
    assert!(!declared.is_empty() && astray.is_empty(), "in only one of the source and docs/metrics.md: {astray:?}");
}
