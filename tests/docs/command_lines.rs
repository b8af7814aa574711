//! Finds the `doorstep` commands of a page, and gives them to the real argument parser.

use std::sync::LazyLock;

use clap::error::ErrorKind;
use regex::Regex;

use crate::page::{Fence, Page};

/// `doorstep` where a shell or `kubectl exec` expects a program, and its arguments up to the next operator.
static COMMAND: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?:^|[|;&(]|sudo | -- ) *(?:cargo run --|doorstep) ((?:'[^']*'|"[^"]*"|[^|;&<>)'"])*)"#).unwrap()
});

pub fn faults(page: &Page) -> Vec<String> {
    // An example may show how a wrong command line is refused, and a sentence may name a command without its arguments.
    let only_shown = page.fences.iter().filter(|fence| !fence.is_run()).flat_map(Fence::steps);
    let whole = only_shown.map(|step| (step.line, step.command, true));
    let mentioned = page.spans.iter().map(|(line, text)| (*line, text.clone(), false));
    let fault = |(line, text, is_whole): (usize, String, bool)| {
        let error = COMMAND.captures_iter(&text).find_map(|found| parse(&found[1], is_whole).err())?;
        Some(format!("{}:{line}: {text}\n{error}", page.path.display()))
    };
    whole.chain(mentioned).filter_map(fault).collect()
}

fn parse(arguments: &str, is_whole: bool) -> Result<(), clap::Error> {
    let words = shlex::split(&format!("doorstep {arguments}")).expect("quotes that pair up");
    doorstep::check_arguments(words.into_iter().map(Into::into)).or_else(|error| match error.kind() {
        ErrorKind::DisplayHelp => Ok(()),
        ErrorKind::MissingRequiredArgument | ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand if !is_whole => Ok(()),
        _ => Err(error),
    })
}

#[test]
fn a_wrong_command_line_is_found_wherever_it_stands() {
    let count = |text: &str| faults(&Page::parse("page.md".as_ref(), text)).len();
    for line in
        ["doorstep top --onse", "cat a | doorstep check", "kubectl exec a -- doorstep tpo", "doorstep -cnof a &"]
    {
        assert_eq!(count(&format!("```sh\n{line}\n```")), 1, "{line}");
    }
    assert_eq!(count("Run `doorstep check`, not `doorstep check --stict`."), 1);
    assert_eq!(count("```sh\nsource <(doorstep completions bash) # or zsh\nhelm install doorstep chart\n```"), 0);
}
