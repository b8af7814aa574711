//! Serves a Corefile in memory and shows its replies as text, decoded by a library that shares no code with ours.

mod files;
mod logged;
mod mock;
mod reply;

use std::sync::Arc;
use std::time::Duration;

use doorstep_corefile::{Diagnostic, Source};
use doorstep_server::{Harness, Loaded, Loader, Registry, Transport};
use doorstep_wire::{Edns, Flag, OptionCode, Query, Question};

pub use logged::{line, logged};
pub use mock::{asked, upstream};
pub use reply::Reply;

/// Loads `corefile` with `files` as the whole file system. It may use the directive `mock`, which ends the chain.
pub fn load(corefile: &str, files: &[(&str, &str)]) -> Loaded {
    load_with(crate::registry(), corefile, files)
}

/// The errors and warnings of a Corefile that [`Fixture::serve`] would be given.
pub fn diagnose(registry: Registry, corefile: &str, files: &[(&str, &str)]) -> Vec<Diagnostic> {
    load_with(registry, corefile, files).diagnostics
}

fn load_with(registry: Registry, corefile: &str, files: &[(&str, &str)]) -> Loaded {
    let registry = Arc::new(registry.with::<mock::Mock>("mock"));
    Loader { environment: Arc::new(files::Files::new(files)), ..Loader::new(registry) }
        .load(&Source::new("Corefile", corefile))
}

/// The word that the first error marks, and its one-line text. `lines` stand in a block for the root zone.
#[track_caller]
pub fn refusal(lines: &str) -> (String, String) {
    let loaded = load(&format!(". {{\n{lines}\n}}"), &[]);
    let fault = loaded.diagnostics.iter().find(|fault| fault.is_error()).unwrap_or_else(|| panic!("`{lines}` loads"));
    (fault.span.text().to_owned(), fault.to_string())
}

/// The one-line texts of the warnings. `lines` stand in a block for the root zone, and must load.
#[track_caller]
pub fn warnings(lines: &str) -> Vec<String> {
    warnings_of(&format!(". {{\n{lines}\n}}"), &[])
}

/// As [`warnings`], for a whole Corefile and its files.
#[track_caller]
pub fn warnings_of(corefile: &str, files: &[(&str, &str)]) -> Vec<String> {
    let loaded = load(corefile, files);
    let texts = loaded.diagnostics.iter().map(ToString::to_string).collect();
    assert!(!loaded.has_errors(), "{texts:#?}");
    texts
}

/// A server with no socket.
pub struct Fixture(pub Harness);

impl Fixture {
    /// Serves `lines` in a block for the root zone.
    #[track_caller]
    pub fn new(lines: &str) -> Fixture {
        Fixture::with_files(&format!(". {{\n{lines}\n}}"), &[])
    }

    /// [`Fixture::serve`] with the built-in directives.
    #[track_caller]
    pub fn with_files(corefile: &str, files: &[(&str, &str)]) -> Fixture {
        Fixture::serve(crate::registry(), corefile, files)
    }

    /// Serves `corefile` with `files`, pairs of path and text, as the whole file system.
    /// It may use the directive `mock`, which ends the chain and answers as [`upstream`] says.
    ///
    /// # Panics
    /// If the Corefile has errors.
    #[track_caller]
    pub fn serve(registry: Registry, corefile: &str, files: &[(&str, &str)]) -> Fixture {
        let loaded = load_with(registry, corefile, files);
        assert!(!loaded.has_errors(), "{:#?}", loaded.diagnostics.iter().map(ToString::to_string).collect::<Vec<_>>());
        Fixture(Harness::new(&loaded.config))
    }

    /// Moves the time of all later queries ahead.
    pub fn skip(&mut self, seconds: f64) {
        self.0.skip(Duration::from_secs_f64(seconds));
    }

    /// As [`Fixture::try_ask`], for a query that must get a reply.
    #[track_caller]
    pub fn ask(&self, query: &str) -> Reply {
        self.try_ask(query).expect("a reply")
    }

    /// `query` is `NAME TYPE [CLASS]` and any of `+tcp +nord +ad +cd +do +size=N +option=CODE:HEX +from=ADDRESS:PORT`.
    pub fn try_ask(&self, text: &str) -> Option<Reply> {
        let mut words = text.split_whitespace();
        let mut query = Query::new(Question::new(words.next()?.parse().unwrap(), words.next()?.parse().unwrap()));
        let (mut transport, mut client) = (Transport::Udp, "10.0.0.9:4000".parse().unwrap());
        fn edns(query: &mut Query) -> &mut Edns {
            query.edns.get_or_insert(Edns { udp_size: 1232, dnssec_ok: false })
        }
        for word in words {
            match word.split_once('=').unwrap_or((word, "")) {
                ("+tcp", _) => transport = Transport::Tcp,
                ("+nord", _) => query.flags.set(Flag::RecursionDesired, false),
                ("+ad", _) => query.flags.set(Flag::AuthenticData, true),
                ("+cd", _) => query.flags.set(Flag::CheckingDisabled, true),
                ("+do", _) => edns(&mut query).dnssec_ok = true,
                ("+size", size) => edns(&mut query).udp_size = size.parse().unwrap(),
                ("+from", address) => client = address.parse().unwrap(),
                ("+option", option) => {
                    let (code, hex) = option.split_once(':').unwrap();
                    let data: Vec<_> =
                        (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap()).collect();
                    edns(&mut query);
                    query.options.push(OptionCode(code.parse().unwrap()), &data);
                }
                (class, _) => query.question.class = class.parse().unwrap(),
            }
        }
        let mut message = Vec::new();
        query.write(0x1234, u16::MAX, &mut message);
        self.0.exchange(&message, transport, client).map(Reply::decode)
    }
}
