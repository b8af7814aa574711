use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use doorstep_corefile::{Diagnostic, Directive, Source};
use doorstep_server::{Setup, Zones};
use doorstep_wire::Name;

use super::table::{Pairs, Table};
use super::{Hosts, file};
use crate::common::{fallthrough, joined};

const OPTIONS: [&str; 5] = ["ttl", "no_reverse", "reload", "fallthrough", "fallthrough_unsupported"];

pub fn read(directives: &[Directive], setup: &mut Setup<'_>) -> Result<Hosts, Diagnostic> {
    let directive = &*joined::split(setup.once(directives)?);
    let path = setup.path(directive.args.first().map_or("/etc/hosts", |word| &word.text));
    let zones = setup.zones(directive.args.get(1..).unwrap_or_default())?;
    let (mut ttl, mut reverse, mut reload) = (3600, true, Duration::from_secs(5));
    let (mut fallthrough, mut unsupported, mut inline) = (Zones::default(), None, Vec::new());
    setup.each(&directive.options, |setup, option| {
        option.no_options()?;
        match option.name.text.as_str() {
            "fallthrough" => fallthrough = fallthrough::parse(option, setup)?,
            _ if option.args.iter().chain([&option.name]).any(|word| setup.is_placeholder(word)) => {}
            "fallthrough_unsupported" => unsupported = option.exactly::<0>().map(|_| Some(&option.name))?,
            "ttl" => ttl = option.exactly::<1>()?[0].integer(1..=65_535)?,
            "no_reverse" => reverse = option.exactly::<0>().map(|_| false)?,
            "reload" => reload = option.exactly::<1>()?[0].duration()?,
            // An unset variable may leave an empty line.
            "" if option.args.is_empty() => {}
            other if other.contains(['.', ':']) => inline.push(option),
            _ => return Err(directive.unknown_option(option, &OPTIONS)),
        }
        Ok(())
    });
    if fallthrough.is_empty() {
        if let Some(word) = unsupported {
            setup.report(word.error("`fallthrough_unsupported` needs `fallthrough`").help("add that option"));
        }
        if let Some(later) = ["kubernetes", "file", "forward"].into_iter().find(|name| setup.has(name))
            && setup.keys().iter().all(|key| zones.contains(&key.zone))
        {
            let warning = directive.name.warning(format!("unlisted names get SERVFAIL, and never reach `{later}`"));
            setup.report(warning.help("add the option `fallthrough`"));
        }
    }

    let source = read_file(directive, &path, reload, setup).map_err(|fault| setup.report(fault)).unwrap_or_default();
    let table = setup.reuse(&setup.fingerprint(), |setup| {
        let mut pairs = Pairs::default();
        let warnings = source.map(|source| file::read(&source, &zones, &mut pairs));
        warnings.into_iter().flatten().for_each(|warning| setup.report(warning));
        setup.each(&inline, |setup, line| add_inline(line, &zones, &mut pairs, setup));
        Ok(Table::new(pairs, reverse))
    })?;
    Ok(Hosts {
        span: directive.name.span.clone(),
        path,
        zones,
        table,
        ttl,
        fallthrough,
        fallthrough_unsupported: unsupported.is_some(),
    })
}

fn read_file(
    directive: &Directive,
    path: &Path,
    reload: Duration,
    setup: &mut Setup<'_>,
) -> Result<Option<Arc<Source>>, Diagnostic> {
    let (word, shown) = (directive.args.first().unwrap_or(&directive.name), path.display());
    match setup.read_optional_file(path, reload, word) {
        Ok(Some(source)) if source.text().starts_with("\u{fffd}\u{fffd}") && source.text().contains('\0') => {
            return Err(word.error(format!("`{shown}` is in UTF-16")).help("save it as UTF-8"));
        }
        Ok(Some(source)) => return Ok(Some(source)),
        Ok(None) if setup.is_offline() || directive.args.is_empty() => {}
        Ok(None) => {
            let help = if reload.is_zero() { "create it, and reload" } else { "it will be read once it appears" };
            setup.report(word.warning(format!("there is no file `{shown}`")).help(help));
        }
        // A container gets a folder where the file to be mounted was missing.
        Err(_) if path.is_dir() => setup.report(word.warning(format!("`{shown}` is a folder")).help("name a file")),
        Err(fault) => return Err(fault),
    }
    Ok(None)
}

fn add_inline(line: &Directive, zones: &Zones, pairs: &mut Pairs, setup: &mut Setup<'_>) -> Result<(), Diagnostic> {
    let address = file::parse_address(&line.name.text);
    let address = address.ok_or_else(|| line.name.invalid("an address").help(file::LINE_HELP))?;
    for word in line.at_least(1).map_err(|fault| fault.help(file::LINE_HELP))? {
        if word.text.is_empty() {
            continue;
        }
        let name: Name = word.text.parse().map_err(|why| word.invalid("a name").help(format!("{why}")))?;
        if zones.contains(&name) {
            pairs.add(&name, address);
        } else {
            let warning = word.warning(format!("`{name}` is skipped: it lies outside `{zones}`"));
            setup.report(warning.help("add its zone to this block, or move the line to the block that serves it"));
        }
    }
    Ok(())
}
