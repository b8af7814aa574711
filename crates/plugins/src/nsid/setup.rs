use doorstep_corefile::{Diagnostic, Directive};
use doorstep_server::Setup;

use super::Nsid;
use crate::common::host::host_name;

/// Leaves room for other options and for records.
const MAX_LEN: usize = 1024;

pub fn read(directives: &[Directive], setup: &Setup<'_>) -> Result<Nsid, Diagnostic> {
    let directive = setup.once(directives)?;
    directive.no_options()?;
    let words: Vec<_> = directive.args.iter().map(|word| word.text.as_str()).collect();
    let id = if words.is_empty() { host_name() } else { words.join(" ").into_bytes() };
    if id.len() > MAX_LEN {
        let fault = directive.name.error(format!("the identifier has {} bytes", id.len()));
        return Err(fault.help(format!("shorten it to {MAX_LEN}")));
    }
    Ok(Nsid(id))
}
