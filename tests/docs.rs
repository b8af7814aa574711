//! The manual holds: its Corefiles load, and its links lead somewhere.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use doorstep_corefile::Source;
use doorstep_server::Loader;
use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

#[derive(Default)]
struct Page {
    path: PathBuf,
    /// Each behind as many empty lines as stand above it, so that a fault names the page's own line.
    corefiles: Vec<String>,
    links: Vec<String>,
    anchors: Vec<String>,
}

impl Page {
    fn read(path: &Path) -> Page {
        let text = fs::read_to_string(path).unwrap();
        let (mut page, mut content) = (Page { path: path.to_owned(), ..Page::default() }, String::new());
        let mut corefile_line = None;
        for (event, range) in Parser::new_ext(&text, Options::ENABLE_TABLES).into_offset_iter() {
            match event {
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push(dest_url.into_string());
                }
                Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(kind))) if kind.eq_ignore_ascii_case("corefile") => {
                    content.clear();
                    corefile_line = Some(text[..range.start].matches('\n').count() + 1);
                }
                Event::End(TagEnd::CodeBlock) => {
                    page.corefiles.extend(corefile_line.take().map(|line| "\n".repeat(line) + &content));
                }
                Event::Start(Tag::Heading { .. }) => content.clear(),
                Event::End(TagEnd::Heading(_)) => page.anchors.push(anchor(&content)),
                Event::Text(part) | Event::Code(part) => content.push_str(&part),
                _ => {}
            }
        }
        page
    }

    fn leads_somewhere(&self, link: &str) -> bool {
        let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
        let target = if file.is_empty() { self.path.clone() } else { self.path.parent().unwrap().join(file) };
        target.exists() && (anchor.is_empty() || Page::read(&target).anchors.iter().any(|known| known == anchor))
    }
}

/// As GitHub makes it.
fn anchor(heading: &str) -> String {
    heading.to_lowercase().replace(' ', "-").replace(|c: char| !c.is_alphanumeric() && c != '-' && c != '_', "")
}

fn pages() -> Vec<Page> {
    let patterns = ["*.md", "docs/**/*.md", "examples/*/*.md"];
    patterns.iter().flat_map(|pattern| glob::glob(pattern).unwrap()).map(|path| Page::read(&path.unwrap())).collect()
}

#[test]
fn every_corefile_loads() {
    let loader = Loader { offline: true, ..Loader::new(Arc::new(doorstep::registry())) };
    let (pages, mut faults) = (pages(), Vec::new());
    for page in &pages {
        for corefile in &page.corefiles {
            let found = loader.load(&Source::new(page.path.to_string_lossy(), corefile)).diagnostics;
            faults.extend(found.iter().filter(|fault| fault.is_error()).map(ToString::to_string));
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn every_directive_has_a_page_with_an_example() {
    let has_example = |name: &&str| {
        let path = PathBuf::from(format!("docs/directives/{name}.md"));
        path.exists() && Page::read(&path).corefiles.iter().any(|corefile| corefile.contains(name))
    };
    let lacking: Vec<_> = doorstep::registry().names().filter(|name| !has_example(name)).collect();
    assert!(lacking.is_empty(), "{lacking:?}");
}

#[test]
fn every_relative_link_leads_somewhere() {
    let pages = pages();
    let links = pages.iter().flat_map(|page| page.links.iter().map(move |link| (page, link)));
    let (sound, dead): (Vec<_>, Vec<_>) =
        links.filter(|(_, link)| !link.contains(':')).partition(|(page, link)| page.leads_somewhere(link));
    let dead: Vec<_> = dead.iter().map(|(page, link)| format!("{}: {link}", page.path.display())).collect();
    assert!(dead.is_empty() && !sound.is_empty(), "{dead:#?}");
}
