use std::collections::BTreeSet;

use doorstep_corefile::{Diagnostic, Directive};
use doorstep_server::Setup;

use super::Chaos;
use crate::common::host::host_name;

pub fn read(directives: &[Directive], setup: &mut Setup<'_>) -> Result<Chaos, Diagnostic> {
    let first = &directives[0];
    setup.warn_of_others(directives, first);
    first.no_options()?;
    setup.block.any_class = true;
    let mut words = first.args.iter().map(|word| word.text.as_str());
    let version = words.next().unwrap_or(concat!("Doorstep-", env!("CARGO_PKG_VERSION"))).into();
    let mut authors: BTreeSet<_> = words.collect();
    if authors.is_empty() {
        authors.insert("The Doorstep authors");
    }
    Ok(Chaos { version, host: host_name(), authors: authors.into_iter().map(Vec::from).collect() })
}
