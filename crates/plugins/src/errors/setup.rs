//! Reads `errors { ... }`.

use doorstep_corefile::{Diagnostic, Directive};
use doorstep_server::Setup;
use log::Level;

use super::Errors;
use super::journal::{Consolidation, Journal};
use crate::common::{joined, pattern};

const LEVELS: [(&str, Level); 4] =
    [("warning", Level::Warn), ("error", Level::Error), ("info", Level::Info), ("debug", Level::Debug)];

pub fn read(directives: &[Directive], setup: &mut Setup<'_>) -> Result<Errors, Diagnostic> {
    let directive = &*joined::split(setup.once(directives)?);
    if let Some(output) = directive.between(0, 1)?.first().filter(|word| word.text != "stdout") {
        setup.report(output.invalid("`stdout`").help("errors always go to standard output: remove this word"));
    }
    let (mut stacktrace, mut consolidations) = (false, Vec::new());
    setup.each(&directive.options, |setup, option| {
        option.no_options()?;
        match option.name.text.as_str() {
            "stacktrace" => stacktrace = option.exactly::<0>().map(|_| true)?,
            "consolidate" if option.args.iter().any(|word| setup.is_placeholder(word)) => {}
            "consolidate" => consolidations.push(read_consolidation(option)?),
            _ => return Err(directive.unknown_option(option, &["stacktrace", "consolidate"])),
        }
        Ok(())
    });
    Ok(Errors { journal: Journal::new(consolidations), stacktrace })
}

fn read_consolidation(option: &Directive) -> Result<Consolidation, Diagnostic> {
    let words = option.between(2, 4)?;
    let (period, pattern) = (words[0].duration()?, pattern::compile(&words[1], &words[1].text)?);
    let (level, show_first) = match &words[2..] {
        [level @ .., last] if last.text == "show_first" => (level, true),
        level => (level, false),
    };
    let level = match level {
        [] => Level::Error,
        [level] => level.choice(&LEVELS)?,
        [.., last] => return Err(last.invalid("`show_first`").help("write one level, and `show_first` after it")),
    };
    Ok(Consolidation { pattern, text: words[1].text.clone(), period, level, show_first })
}
