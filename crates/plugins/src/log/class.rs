//! Sorts answers into the classes that a line can select.

use doorstep_server::Request;
use doorstep_wire::{Answer, Outcome, Rtype};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Success,
    Denial,
    Error,
}

impl Class {
    pub fn name(self) -> &'static str {
        match self {
            Class::Success => "success",
            Class::Denial => "denial",
            Class::Error => "error",
        }
    }
}

/// The answer's class, and CoreDNS's name for its finer type.
pub fn classify(request: &Request, answer: &Answer) -> (Class, &'static str) {
    match answer.outcome() {
        _ if request.silenced => (Class::Error, "OTHERERROR"),
        _ if matches!(request.rtype(), Rtype::AXFR | Rtype::IXFR) => (Class::Error, "META"),
        Outcome::Data | Outcome::Dangling | Outcome::Empty => (Class::Success, "NOERROR"),
        Outcome::Delegation => (Class::Success, "DELEGATION"),
        Outcome::NoData => (Class::Denial, "NODATA"),
        Outcome::NoName | Outcome::BareNoName => (Class::Denial, "NXDOMAIN"),
        Outcome::ServerError => (Class::Error, "SERVERERROR"),
        Outcome::OtherError => (Class::Error, "OTHERERROR"),
    }
}
