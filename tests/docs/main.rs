//! The manual holds: its examples run, its command lines parse, its Corefiles load, and its links lead somewhere.
//!
//! # How an example is marked
//!
//! Each page gets an empty folder, and its fences are played there from top to bottom.
//!
//! | Fence | What the test does |
//! |---|---|
//! | Any whose first line is a comment with only a path, such as `# Corefile` or `// src/main.rs` | Saves it under that path, with that line. A later fence may replace it |
//! | `console` | Runs each `$ COMMAND`, and compares what it prints on both streams with the lines below it |
//! | `sh run` | Runs each line, which must succeed. Its output is not compared |
//! | `sh`, `console no-run` | Only parses its `doorstep` commands. This is for what needs root, a cluster or a terminal |
//! | `corefile` | Loads it as `doorstep check` does. Show a Corefile with a mistake as `text` |
//! | `rust` | Compares it with the file of the same path in `examples/deny`, which Cargo builds and tests |
//!
//! - Each command runs in a `bash` of its own, so pipes and redirections work, but `cd` does not last. A line that ends
//!   in `\` goes on in the next.
//! - In the output shown, `...` stands for any text within a line, and a line of only `...` for any number of lines.
//! - A command in `console` may fail only if the output shown has a line that starts with `error`, or if the next
//!   command is `echo $?`.
//! - A command that ends in `&` starts a server. The test waits until it is ready, and ends it with the page. Wherever
//!   the page says 127.0.0.1, the test uses another loopback address, so that its ports are free.
//! - Commands that use `dig` need it. Without it their page is skipped, with a notice.

mod command_lines;
mod page;
mod session;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use doorstep_corefile::Source;
use doorstep_server::Loader;
use page::{Page, pages};

#[track_caller]
fn assert_none(faults: impl IntoIterator<Item = String>) {
    let faults = Vec::from_iter(faults);
    assert!(faults.is_empty(), "\n{}\n", faults.join("\n"));
}

#[test]
fn every_example_does_what_its_page_shows() {
    assert_none(pages().iter().filter_map(|page| session::play(page).err()));
}

#[test]
fn every_command_line_parses() {
    assert_none(pages().iter().flat_map(command_lines::faults));
}

#[test]
fn every_example_in_the_help_parses() {
    let manual = Command::new(env!("CARGO_BIN_EXE_doorstep")).args(["completions", "man"]).output().unwrap().stdout;
    let manual = String::from_utf8(manual).unwrap().replace(r"\-", "-");
    let examples: Vec<_> = manual.split("Examples:\n").skip(1).filter_map(|rest| rest.split("\n.fi").next()).collect();
    assert!(!examples.is_empty());
    let page = Page::parse("--help".as_ref(), &format!("```sh\n{}\n```", examples.join("\n")));
    assert_none(command_lines::faults(&page));
}

#[test]
fn the_tutorial_shows_the_code_that_is_built_and_tested() {
    let page = Page::read("docs/plugins.md".as_ref());
    let shown: Vec<_> = page.fences.iter().filter(|fence| fence.language() == "rust").collect();
    assert_eq!(shown.len(), fs::read_dir("examples/deny/src").unwrap().count());
    for fence in shown {
        let path = Path::new("examples/deny").join(fence.file_name().expect("a first line with the file's path"));
        assert_eq!(fence.text, fs::read_to_string(&path).unwrap(), "{}", path.display());
    }
}

#[test]
fn every_corefile_loads() {
    let loader = Loader { offline: true, ..Loader::new(Arc::new(doorstep::registry())) };
    let mut faults = Vec::new();
    for page in pages() {
        for fence in page.corefiles() {
            // Behind as many empty lines as stand above it, so that a fault names the page's own line.
            let source = Source::new(page.path.to_string_lossy(), "\n".repeat(fence.line) + &fence.text);
            let found = loader.load(&source).diagnostics;
            faults.extend(found.iter().filter(|fault| fault.is_error()).map(ToString::to_string));
        }
    }
    assert_none(faults);
}

#[test]
fn every_directive_has_a_page_with_an_example() {
    let has_example = |name: &&str| {
        let path = PathBuf::from(format!("docs/directives/{name}.md"));
        path.exists() && Page::read(&path).corefiles().any(|fence| fence.text.contains(name))
    };
    assert_none(doorstep::registry().names().filter(|name| !has_example(name)).map(str::to_owned));
}

#[test]
fn every_relative_link_leads_somewhere() {
    let pages = pages();
    let links = pages.iter().flat_map(|page| page.links.iter().map(move |link| (page, link)));
    let (sound, dead): (Vec<_>, Vec<_>) =
        links.filter(|(_, link)| !link.contains(':')).partition(|(page, link)| page.leads_somewhere(link));
    assert!(!sound.is_empty());
    assert_none(dead.iter().map(|(page, link)| format!("{}: {link}", page.path.display())));
}
