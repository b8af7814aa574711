//! Why a pattern, an expression or a template cannot be read.

use doorstep_corefile::{Diagnostic, Word};

#[derive(Debug)]
pub struct Flaw {
    pub why: String,
    is_unsupported: bool,
}

impl Flaw {
    /// For what the language has in CoreDNS, but not here.
    pub fn unsupported(what: &str) -> Flaw {
        Flaw { why: format!("{what} is not supported"), is_unsupported: true }
    }

    /// Says what kind of text was being read.
    pub fn within(self, kind: &str) -> Flaw {
        Flaw { why: format!("bad {kind}: {}", self.why), ..self }
    }

    pub fn at(self, word: &Word) -> Diagnostic {
        Diagnostic { is_only_here: self.is_unsupported, ..word.error(self.why) }
    }
}

impl From<String> for Flaw {
    fn from(why: String) -> Flaw {
        Flaw { why, is_unsupported: false }
    }
}

impl From<&str> for Flaw {
    fn from(why: &str) -> Flaw {
        why.to_owned().into()
    }
}
