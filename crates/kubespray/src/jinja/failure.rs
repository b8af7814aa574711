//! The engine's errors, as messages at the place where the user wrote their cause.

use std::error::Error as _;
use std::sync::Arc;

use doorstep_corefile::{Diagnostic, Span};
use minijinja::{Error, ErrorKind};

use super::context::Context;
use crate::data::Failure;
use crate::place;

/// Says why the template `source`, written at `span`, failed. `is_default` if that is not where it is written.
pub fn explain(error: &Error, context: &Context, source: &str, span: &Span, is_default: bool) -> Arc<Failure> {
    let undefined = error.kind() == ErrorKind::UndefinedError;
    if let Some(cause) = cause(error).or_else(|| undefined.then(|| context.why_undefined(error))?) {
        return cause;
    }
    let range = error.range().filter(|range| source.get(range.clone()).is_some()).unwrap_or(0..0);
    let at = if is_default { span.clone() } else { place::locate(span, source, range.clone()) };
    let reason = error.detail().map_or_else(|| error.kind().to_string(), String::from);
    let diagnostic = match error.kind() {
        ErrorKind::OutOfFuel => runaway(&at),
        ErrorKind::SyntaxError if source[range.start..].starts_with(['.', '$']) => at
            .error("Ansible reads `{{ }}` as Jinja, but this is a Go template")
            .help("put it between `{% raw %}` and `{% endraw %}`, or tag the whole value `!unsafe`"),
        ErrorKind::SyntaxError => at
            .error(format!("this is not Jinja: {reason}"))
            .help("put text that is not meant for Jinja between `{% raw %}` and `{% endraw %}`"),
        _ if is_default => at
            .error(format!("Kubespray's default `{source}` fails with this value: {reason}"))
            .help("give --kubespray DIR for your own release's defaults, or else mend the value"),
        ErrorKind::UndefinedError => at
            .error(reason)
            .help("define it, or give it with -e; for one of Kubespray's own variables, give --kubespray DIR"),
        ErrorKind::UnknownFilter | ErrorKind::UnknownTest | ErrorKind::UnknownFunction | ErrorKind::UnknownMethod => {
            at.error(format!("not supported: {reason}")).help("give the value with -e")
        }
        _ => at.error(format!("this cannot be evaluated: {reason}")),
    };
    Arc::new(Failure { diagnostic, undefined })
}

pub fn runaway(at: &Span) -> Diagnostic {
    at.error("this takes too many Jinja steps, or makes too much data").help("look for a runaway loop or repetition")
}

/// The failure of another variable, if that is what `error` comes from.
fn cause(error: &Error) -> Option<Arc<Failure>> {
    std::iter::successors(error.source(), |error| (*error).source()).find_map(|error| error.downcast_ref().cloned())
}
