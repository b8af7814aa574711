//! Lets one function see every client's query with its answer.

use std::sync::OnceLock;

use doorstep_wire::Answer;

use crate::Request;

static OBSERVER: OnceLock<fn(&Request, &Answer)> = OnceLock::new();

/// `observer` runs inside the receive loop, just before the reply is written. Only the first call counts.
pub fn set_observer(observer: fn(&Request, &Answer)) {
    OBSERVER.get_or_init(|| observer);
}

#[inline]
pub(super) fn show(request: &Request, answer: &Answer) {
    if let Some(observer) = OBSERVER.get() {
        observer(request, answer);
    }
}
