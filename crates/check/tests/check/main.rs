mod corefiles;
mod explain;
mod forms;
mod images;
mod inventories;
mod manifests;

use std::sync::Arc;

use doorstep_check::{Checker, Report};
use doorstep_corefile::Source;
use doorstep_kubespray::Request;

/// `target` may be empty.
fn checker(target: &str) -> Checker {
    Checker { target: target.parse().ok(), ..Checker::new(Arc::new(doorstep_plugins::registry())) }
}

fn check(target: &str, text: &str) -> Report {
    checker(target).text(&Source::new("input", text))
}

/// Checks `lines` in a block for the root zone.
fn check_lines(target: &str, lines: &str) -> Report {
    check(target, &format!(". {{\n{lines}\n}}"))
}

/// Checks an inventory whose only variables are those of `vars.yml`.
fn check_inventory(checker: &Checker, variables: &str) -> Report {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("hosts.ini"), "[kube_control_plane]\ncp\n[kube_node]\nworker\n").unwrap();
    std::fs::create_dir_all(folder.path().join("group_vars/all")).unwrap();
    std::fs::write(folder.path().join("group_vars/all/vars.yml"), variables).unwrap();
    checker.inventory(&Request { inventories: vec![folder.path().into()], ..Request::default() })
}

/// Each finding as `error LINE WORD` or `warning LINE WORD`.
fn findings(report: &Report) -> Vec<String> {
    let severity = |is_error| if is_error { "error" } else { "warning" };
    let found = report.diagnostics.iter();
    found.map(|found| format!("{} {} {}", severity(found.is_error()), found.span.line(), found.span.text())).collect()
}

fn messages(report: &Report) -> String {
    report.diagnostics.iter().map(|found| format!("{found}\n")).collect()
}

fn targets(report: &Report) -> Vec<String> {
    report.checked().map(|(name, target)| format!("{name} {target}")).collect()
}

const NONE: [&str; 0] = [];
