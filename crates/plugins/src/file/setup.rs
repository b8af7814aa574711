use std::time::Duration;

use doorstep_corefile::{Diagnostic, Directive};
use doorstep_server::{Setup, Zones};

use super::{File, Served, reader};
use crate::common::fallthrough;

const OPTIONS: [&str; 3] = ["reload", "reload_by_mtime", "fallthrough"];
const DEFAULT_RELOAD: Duration = Duration::from_secs(60);

/// Adds the zones of one `file` line.
pub fn add(file: &mut File, directive: &Directive, setup: &mut Setup<'_>) -> Result<(), Diagnostic> {
    let args = directive.at_least(1)?;
    let (word, origins) = (&args[0], setup.zones(&args[1..])?);
    let (mut reload, mut through) = (DEFAULT_RELOAD, Zones::default());
    setup.each(&directive.options, |setup, option| {
        option.no_options()?;
        match option.name.text.as_str() {
            "reload" => match option.exactly()? {
                [interval] if setup.is_placeholder(interval) => {}
                [interval] => reload = interval.duration()?,
            },
            // Any change of the file counts already.
            "reload_by_mtime" => _ = option.exactly::<0>()?,
            "fallthrough" => through = fallthrough::parse(option, setup)?,
            "upstream" => setup.report(option.name.warning("`upstream` does nothing").help("remove it")),
            _ => return Err(directive.unknown_option(option, &OPTIONS)),
        }
        Ok(())
    });

    let source = setup.read_awaited_file(word, reload, "its zone answers SERVFAIL")?;
    for origin in origins.as_slice() {
        let key = [&setup.fingerprint(), origin.as_wire()].concat();
        let read = |source| setup.reuse(&key, |setup| reader::read(source, origin, word, reload, setup));
        let zone = source.as_ref().map(read).transpose()?;
        let served = Served { zone, span: word.span.clone(), fallthrough: through.clone() };
        match file.served.get_mut(file.origins.insert(origin.clone())) {
            Some(earlier) => {
                let warning = word.warning(format!("this replaces the file at {} for `{origin}`", earlier.span));
                setup.report(warning.help("name each file's zone after it").mentions(&earlier.span));
                *earlier = served;
            }
            None => file.served.push(served),
        }
    }
    Ok(())
}
