mod faults;
mod imports;
mod limits;
mod messages;
mod properties;
mod syntax;
mod values;

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use doorstep_corefile::{Directive, Environment, Parsed, Source, parse};

/// Variables and files in memory.
#[derive(Default)]
struct World {
    variables: BTreeMap<String, String>,
    other_variables: Option<String>,
    files: BTreeMap<PathBuf, String>,
    lacks_variables: bool,
}

impl World {
    fn set(mut self, name: &str, value: &str) -> World {
        self.variables.insert(name.into(), value.into());
        self
    }

    fn file(mut self, path: &str, text: &str) -> World {
        self.files.insert(path.into(), text.into());
        self
    }

    fn parse(&self, text: &str) -> Parsed {
        parse(&Source::new("Corefile", text), self)
    }

    /// The outline of a Corefile that must have no fault.
    #[track_caller]
    fn outline(&self, text: &str) -> String {
        let parsed = self.parse(text);
        assert_eq!(parsed.diagnostics, []);
        outline(&parsed)
    }

    /// Each diagnostic as "Severity file:line:column: message (help)".
    fn faults(&self, text: &str) -> Vec<String> {
        self.parse(text).diagnostics.iter().map(|fault| format!("{:?} {fault}", fault.severity)).collect()
    }

    /// Checks that there is one diagnostic, and how it starts.
    #[track_caller]
    fn assert_fault(&self, text: &str, start: &str) {
        let faults = self.faults(text);
        assert!(matches!(faults.as_slice(), [only] if only.starts_with(start)), "{faults:#?}");
    }
}

impl Environment for World {
    fn variable(&self, name: &str) -> Option<String> {
        self.variables.get(name).or(self.other_variables.as_ref()).cloned()
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        Ok(self.files.get(path).ok_or(io::ErrorKind::NotFound)?.clone().into_bytes())
    }

    fn glob(&self, pattern: &str) -> io::Result<Vec<PathBuf>> {
        let pattern = glob::Pattern::new(pattern).unwrap();
        Ok(self.files.keys().rev().filter(|path| pattern.matches_path(path)).cloned().collect())
    }

    fn lacks_variables(&self) -> bool {
        self.lacks_variables
    }
}

fn world() -> World {
    World::default()
}

/// `key|key(name|arg(option); name) key()`: the structure, by other code than the canonical text's.
fn outline(parsed: &Parsed) -> String {
    fn lines(directives: &[Directive]) -> String {
        let line = |directive: &Directive| {
            let words = Vec::from_iter([&directive.name].into_iter().chain(&directive.args).map(|w| w.text.as_str()));
            let options = lines(&directive.options);
            if directive.options.is_empty() { words.join("|") } else { format!("{}({options})", words.join("|")) }
        };
        Vec::from_iter(directives.iter().map(line)).join("; ")
    }
    let blocks = parsed.blocks.iter().map(|block| {
        let keys = Vec::from_iter(block.keys.iter().map(|key| key.text.as_str()));
        format!("{}({})", keys.join("|"), lines(&block.directives))
    });
    Vec::from_iter(blocks).join(" ")
}
