//! HTTP pages that directives ask for.

use std::sync::Arc;

use doorstep_corefile::{Diagnostic, Directive, Span};

use crate::{Config, ListenAddress, Setup};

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

impl Setup<'_> {
    /// Serves `path` over HTTP, at the directive's only argument or else at `default_address`.
    pub fn serve_http(
        &mut self,
        directive: &Directive,
        default_address: &str,
        path: &'static str,
        handler: impl Fn(&HttpView<'_>) -> Page + Send + Sync + 'static,
    ) -> Result<ListenAddress, Diagnostic> {
        let word = directive.between(0, 1)?.first().filter(|word| !self.is_placeholder(word));
        let text = word.map_or(default_address, |word| &word.text);
        let address = text.parse().or_else(|help| {
            let named = text.rsplit_once(':').filter(|(host, _)| host.starts_with(|c: char| c.is_ascii_alphabetic()));
            let resolved = match named {
                Some((host, port)) if self.is_offline() && !host.contains(':') => {
                    port.parse().ok().map(ListenAddress::wildcard)
                }
                Some(_) if !self.is_offline() => ListenAddress::resolve(text),
                _ => None,
            };
            resolved.ok_or_else(|| word.unwrap_or(&directive.name).invalid("an address with a port").help(help))
        })?;
        self.block.endpoints.push(Endpoint {
            address,
            path,
            span: directive.name.span.clone(),
            handler: Arc::new(handler),
        });
        Ok(address)
    }
}
