//! HTTP pages that directives ask for.

use std::sync::Arc;

use doorstep_corefile::Span;

use crate::{Config, ListenAddress};

/// One path at one address. If several blocks ask for the same, the first one's handler serves it.
#[derive(Clone)]
pub struct Endpoint {
    pub address: ListenAddress,
    pub path: &'static str,
    pub span: Span,
    /// Runs on the control thread.
    pub handler: Arc<dyn Fn(&HttpView<'_>) -> Page + Send + Sync>,
}

/// The server, as a handler sees it.
pub struct HttpView<'a> {
    pub config: &'a Config,
    /// It was told to stop, and is serving out its `lameduck`.
    pub stopping: bool,
}

pub struct Page {
    pub status: u16,
    pub content_type: &'static str,
    pub body: String,
}

impl Page {
    pub(crate) fn not_found() -> Page {
        Page::text(404, "404 page not found\n")
    }

    pub fn text(status: u16, body: impl Into<String>) -> Page {
        Page { status, content_type: "text/plain; charset=utf-8", body: body.into() }
    }
}
