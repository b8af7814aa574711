//! Why a configuration could not be served.

use std::io::{self, ErrorKind};
use std::path::PathBuf;

use doorstep_corefile::{Diagnostic, Span};

use crate::{ListenAddress, Stage};

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("cannot read `{}`: {error}; name a Corefile with -conf", path.display())]
    Unreadable { path: PathBuf, error: io::Error },
    /// At least one is an error.
    #[error("{}", .0.iter().filter(|fault| fault.is_error()).map(Diagnostic::to_string).collect::<Vec<_>>().join("; "))]
    Faults(Vec<Diagnostic>),
    #[error("cannot start a thread: {0}")]
    NoThread(io::Error),
}

impl Failure {
    pub(super) fn cannot_listen(address: ListenAddress, span: &Span, error: &io::Error) -> Failure {
        let fault = span.error(format!("cannot listen on {address}: {error}"));
        Failure::Faults(vec![match error.kind() {
            ErrorKind::PermissionDenied => {
                fault.help("a port below 1024 needs root or NET_BIND_SERVICE; or try `-dns.port 1053`")
            }
            ErrorKind::AddrInUse => fault.help("stop the program that has the port, or choose another port or address"),
            ErrorKind::AddrNotAvailable => fault.help("no interface has this address; add it, or correct it"),
            _ => fault,
        }])
    }

    pub(super) fn not_ready(stage: &Stage) -> Failure {
        let fault = stage.span.error(format!("`{}` was not ready in time", stage.name));
        Failure::Faults(vec![fault.help("see the warnings before this line, or raise `startup_timeout`")])
    }

    /// For a terminal: each fault with its line.
    pub fn render(&self, colour: bool) -> String {
        match self {
            Failure::Faults(faults) => faults.iter().map(|fault| fault.render(colour)).collect::<Vec<_>>().join("\n"),
            other => format!("error: {}", crate::logging::Printable(other)),
        }
    }
}
