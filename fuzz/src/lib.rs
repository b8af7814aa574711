//! What the targets share: a loader that sees no real file, and a chain that ends in a scripted upstream.

use std::cell::RefCell;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use doorstep_corefile::{Diagnostic, Directive, Environment, Source};
use doorstep_server::{Harness, Link, Loader, Plugin, Request, Resolution, Setup, Step, Transport};
use doorstep_wire::{Answer, Flag, Rcode, Record};

/// Every file that is not named here has the text of `any_other`.
pub struct Files {
    pub named: &'static [(&'static str, &'static str)],
    pub any_other: Vec<u8>,
}

impl Environment for Files {
    fn variable(&self, name: &str) -> Option<String> {
        (name == "SET").then(|| "example.org".to_owned())
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let named = self.named.iter().find(|(name, _)| path == Path::new(name));
        Ok(named.map_or_else(|| self.any_other.clone(), |(_, text)| text.as_bytes().to_vec()))
    }

    fn glob(&self, _pattern: &str) -> io::Result<Vec<PathBuf>> {
        Ok(vec!["first".into(), "second".into()])
    }
}

pub fn offline_loader(files: Files) -> Loader {
    let registry = Arc::new(doorstep_plugins::registry().with::<Upstream>("upstream"));
    Loader { environment: Arc::new(files), offline: true, ..Loader::new(registry) }
}

thread_local! {
    /// What `upstream` answers to the question that this holds. Other questions get an address.
    pub static SCRIPTED: RefCell<Answer> = RefCell::default();
    static CHAIN: RefCell<Harness> = RefCell::new(chain());
}

fn chain() -> Harness {
    let files = Files { named: &[("zone", include_str!("zone"))], any_other: Vec::new() };
    let loaded = offline_loader(files).load(&Source::new("Corefile", include_str!("Corefile")));
    assert!(!loaded.has_errors(), "{:#?}", loaded.diagnostics.iter().map(ToString::to_string).collect::<Vec<_>>());
    Harness::new(&loaded.config)
}

/// The replies to `query` over UDP and then over TCP, by when it may be cached. Nothing stays cached for the next input.
pub fn replies(query: &[u8]) -> [Option<Vec<u8>>; 2] {
    CHAIN.with_borrow_mut(|chain| {
        chain.skip(std::time::Duration::from_secs(60));
        [Transport::Udp, Transport::Tcp].map(|transport| chain.exchange(query, transport, ([10, 0, 0, 9], 4000).into()))
    })
}

/// Stands where `forward` would, so that nothing is sent anywhere.
struct Upstream;

impl Plugin for Upstream {
    fn setup(_: &[Directive], setup: &mut Setup<'_>) -> Result<Option<Upstream>, Diagnostic> {
        setup.block.any_class = true;
        Ok(Some(Upstream))
    }

    fn on_query(&self, _: &mut Request, _: &mut Answer, _: Link<'_>) -> Step {
        Step::Wait
    }

    fn resolve<'a>(&'a self, request: &'a mut Request, answer: &'a mut Answer, _: Link<'a>) -> Resolution<'a> {
        Box::pin(async {
            let mut forwarded = Vec::new();
            request.query.write(1, u16::MAX, &mut forwarded);
            doorstep_wire::Query::default().scan(&forwarded).expect("what goes upstream is a query");

            SCRIPTED.with_borrow(|scripted| answer.copy_from(scripted));
            if !answer.is_for(&request.query.question) {
                answer.reset(&request.query.question, Rcode::NOERROR);
                answer.set_flag(Flag::RecursionAvailable, true);
                let address = Record::address(request.name().clone(), 30, [192, 0, 2, 1].into());
                answer.push(doorstep_wire::Section::Answer, &address);
            }
        })
    }
}
