use std::path::PathBuf;

use doorstep_corefile::Directive;
use doorstep_server::Setup;

pub fn read(directives: &[Directive], setup: &mut Setup<'_>) -> Option<PathBuf> {
    setup.warn_of_others(directives, directives.last()?);
    let mut paths = setup.each(directives, |_, directive| {
        directive.no_options()?;
        directive.exactly().map(|[path]| PathBuf::from(&path.text))
    });
    paths.pop()
}
