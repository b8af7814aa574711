//! Reads `log [NAMES...] [FORMAT] { class CLASSES... }`.

use doorstep_corefile::{Diagnostic, Directive, Word};
use doorstep_server::{Setup, Zones};

use super::class::Class;
use super::format::{self, Format};
use super::{Log, Rule};

const CLASSES: [(&str, Option<Class>); 4] =
    [("success", Some(Class::Success)), ("denial", Some(Class::Denial)), ("error", Some(Class::Error)), ("all", None)];

pub fn add_rule(log: &mut Log, directive: &Directive, setup: &mut Setup<'_>) -> Result<(), Diagnostic> {
    let (names, format) = match directive.args.split_last() {
        Some((last, names)) if last.text.contains('{') => (names, read_format(last, setup)),
        _ => (directive.args.as_slice(), Format::compile("{common}", |_| {})),
    };
    let classes = setup.each(&directive.options, |_, option| {
        if option.name.text != "class" {
            return Err(directive.unknown_option(option, &["class"]));
        }
        option.no_options()?;
        option.at_least(1)?.iter().map(|word| word.choice(&CLASSES)).collect::<Result<Vec<_>, _>>()
    });
    let classes = classes.into_iter().flatten().collect::<Option<_>>().unwrap_or_default();
    for name in names {
        if matches!(name.text.as_str(), "common" | "combined") {
            let help = format!("for the format, write `{{{}}}`", name.text);
            setup.report(name.warning(format!("`{}` is read as a name to log", name.text)).help(help));
        } else if name.text.contains('{') {
            setup.report(name.warning("only the last word is the format").help("put the whole format in quotes"));
        }
    }

    let zones = if names.is_empty() { Zones::all() } else { setup.zones(names)? };
    if zones.as_slice().iter().all(|zone| log.zones.contains(zone)) {
        let warning = directive.name.warning("an earlier `log` line takes all names of this one");
        setup.report(warning.help("only the first line that covers a name applies: merge them, or move this one up"));
    }
    for zone in zones.as_slice() {
        log.zones.insert(zone.clone());
    }
    log.rule_of_zone.resize(log.zones.as_slice().len(), log.rules.len());
    log.rules.push(Rule { span: directive.name.span.clone(), format, classes });
    Ok(())
}

fn read_format(word: &Word, setup: &mut Setup<'_>) -> Format {
    Format::compile(&word.text, |braced| {
        if braced.len() > 2 && braced.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"{}>_-/".contains(&byte)) {
            let warning = word.warning(format!("`{braced}` is no placeholder, and is logged as it stands"));
            setup
                .report(warning.help("a metadata label is written `{/LABEL}`").suggest(braced, format::placeholders()));
        }
    })
}
