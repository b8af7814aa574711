//! The parts of a Markdown page that can be tested.

use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

pub fn pages() -> Vec<Page> {
    let patterns = ["*.md", "docs/**/*.md", "acceptance/*/*.md", "bench/*.md", "examples/*/*.md", "fuzz/*.md"];
    patterns.iter().flat_map(|pattern| glob::glob(pattern).unwrap()).map(|path| Page::read(&path.unwrap())).collect()
}

#[derive(Default)]
pub struct Page {
    pub path: PathBuf,
    pub fences: Vec<Fence>,
    /// Code within a sentence or a table, with its line.
    pub spans: Vec<(usize, String)>,
    pub links: Vec<String>,
    anchors: Vec<String>,
}

pub struct Fence {
    /// The line of the opening backticks.
    pub line: usize,
    /// What follows them. An indented block counts as `sh`.
    pub info: String,
    pub text: String,
}

pub struct Step {
    pub line: usize,
    pub command: String,
    /// What the page shows below it, in a `console` fence.
    pub output: Option<String>,
}

impl Page {
    pub fn read(path: &Path) -> Page {
        Page::parse(path, &fs::read_to_string(path).unwrap())
    }

    pub fn parse(path: &Path, text: &str) -> Page {
        let (mut page, mut content) = (Page { path: path.to_owned(), ..Page::default() }, String::new());
        for (event, range) in Parser::new_ext(text, Options::ENABLE_TABLES).into_offset_iter() {
            let line = || text[..range.start].matches('\n').count() + 1;
            match event {
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push(dest_url.into_string());
                }
                Event::Start(Tag::CodeBlock(kind)) => {
                    content.clear();
                    let (line, info) = match kind {
                        CodeBlockKind::Fenced(info) => (line(), info.to_lowercase()),
                        CodeBlockKind::Indented => (line() - 1, "sh".to_owned()),
                    };
                    page.fences.push(Fence { line, info, text: String::new() });
                }
                Event::End(TagEnd::CodeBlock) => page.fences.last_mut().unwrap().text = content.clone(),
                Event::Start(Tag::Heading { .. }) => content.clear(),
                Event::End(TagEnd::Heading(_)) => page.anchors.push(anchor(&content)),
                Event::Text(part) => content.push_str(&part),
                Event::Code(part) => {
                    content.push_str(&part);
                    page.spans.push((line(), part.into_string()));
                }
                _ => {}
            }
        }
        page
    }

    pub fn corefiles(&self) -> impl Iterator<Item = &Fence> {
        self.fences.iter().filter(|fence| fence.language() == "corefile")
    }

    pub fn leads_somewhere(&self, link: &str) -> bool {
        let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
        let target = if file.is_empty() { self.path.clone() } else { self.path.parent().unwrap().join(file) };
        target.exists() && (anchor.is_empty() || Page::read(&target).anchors.iter().any(|known| known == anchor))
    }
}

impl Fence {
    pub fn language(&self) -> &str {
        self.info.split(' ').next().unwrap_or_default()
    }

    pub fn is_run(&self) -> bool {
        match self.info.as_str() {
            "console" | "sh run" => true,
            "console no-run" => false,
            other if other.contains(' ') => panic!("`{other}` is no known mark of a fence"),
            _ => false,
        }
    }

    /// The path in the first line, if that is a comment with nothing else. No such path leaves its folder.
    pub fn file_name(&self) -> Option<&str> {
        let (mark, name) = self.text.lines().next()?.split_once(' ')?;
        let is_path = !name.contains(' ') && !name.starts_with('/') && !name.contains("..");
        (matches!(mark, "#" | "//" | ";") && is_path).then_some(name)
    }

    pub fn steps(&self) -> Vec<Step> {
        let (prompt, output) = match self.language() {
            "console" => ("$ ", Some(String::new())),
            "sh" => ("", None),
            _ => return Vec::new(),
        };
        let mut steps = Vec::<Step>::new();
        for (line, text) in (self.line + 1..).zip(self.text.lines()) {
            match (steps.last_mut(), text.strip_prefix(prompt)) {
                (Some(step), _) if step.command.ends_with('\\') => step.command += &format!("\n{text}"),
                (_, Some(command)) => steps.push(Step { line, command: command.to_owned(), output: output.clone() }),
                (Some(Step { output: Some(output), .. }), None) => *output += &format!("{text}\n"),
                _ => panic!("`{text}` has no `$ COMMAND` above it"),
            }
        }
        steps
    }
}

/// As GitHub makes it.
fn anchor(heading: &str) -> String {
    heading.to_lowercase().replace(' ', "-").replace(|c: char| !c.is_alphanumeric() && c != '-' && c != '_', "")
}
