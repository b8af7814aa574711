//! All that a directive of your own needs. The built-in ones are written against the same items.
//!
//! Implement [`Plugin`], give it a name and a place in the [`Registry`], and call [`main`](crate::main). The program
//! then serves, checks, explains and renders Corefiles with that directive. `docs/plugins.md` is the tutorial.
//!
//! ```no_run
//! use doorstep::plugin::corefile::{Diagnostic, Directive};
//! use doorstep::plugin::wire::{Answer, Rcode};
//! use doorstep::plugin::{Link, Plugin, Request, Setup, Step, Zones};
//!
//! /// `deny ZONES...`
//! struct Deny(Zones);
//!
//! impl Plugin for Deny {
//!     fn setup(lines: &[Directive], setup: &mut Setup<'_>) -> Result<Option<Deny>, Diagnostic> {
//!         let line = setup.once(lines)?;
//!         line.no_options()?;
//!         Ok(Some(Deny(setup.zones(line.at_least(1)?)?)))
//!     }
//!
//!     fn on_query(&self, request: &mut Request, answer: &mut Answer, _: Link<'_>) -> Step {
//!         if !self.0.contains(request.name()) {
//!             return Step::Next;
//!         }
//!         request.begin_answer(answer, Rcode::NXDOMAIN);
//!         Step::Done
//!     }
//! }
//!
//! fn main() -> std::process::ExitCode {
//!     doorstep::main(doorstep::registry().with_before::<Deny>("deny", "cache"))
//! }
//! ```

pub use doorstep_server::{
    Link, Plugin, Registry, Remark, Request, Resolution, Route, Setup, Step, Tasks, Transport, Zones,
};
/// The runtime of [`Plugin::resolve`] and [`Tasks`], for timers, sockets and channels.
pub use tokio;

/// A directive's lines and words, and the errors and warnings that point at them.
pub mod corefile {
    pub use doorstep_corefile::{Diagnostic, Directive, Severity, Source, Span, Word};
}

/// Names, queries, answers and records.
pub mod wire {
    pub use doorstep_wire::{
        Answer, BadName, Class, Edns, Flag, Flags, Malformed, Name, OptionCode, Options, Outcome, Query, Question,
        Rcode, Record, RecordRef, Rtype, Section, Sections,
    };
}

/// Series on the page of `prometheus`.
///
/// Declare a [`Family`](metrics::Family) as a static, look a series up once, as in [`Link::per_route`], and keep it.
pub mod metrics {
    pub use doorstep_server::metrics::{Buckets, Counter, Family, Gauge, Histogram, SECONDS};
}

/// Lines in the server's log. Writing one never waits, and control characters are escaped.
pub mod log {
    pub use doorstep_server::logging::Throttle;
    pub use log::{debug, error, info, warn};
}

/// Serves a Corefile in memory, with no socket or file. Needs the feature `testing`.
#[cfg(feature = "testing")]
pub mod testing {
    pub use doorstep_plugins::testing::{Fixture, Reply, asked, diagnose, logged, upstream};
}
