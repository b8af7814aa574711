//! Doorstep's command line: parse arguments, call a crate, print.
//!
//! As a library, it makes a Doorstep with directives of your own: see [`plugin`].

mod check;
mod completions;
mod explain;
mod go_flags;
mod observe;
mod output;
pub mod plugin;
mod render;
mod serve;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use clap::error::{ContextKind, ContextValue};
use clap::{CommandFactory, FromArgMatches, Parser};
pub use doorstep_plugins::registry;
use doorstep_server::Registry;

/// DNS for a Kubernetes cluster: node cache, cluster server, and the tools to configure both.
///
/// Without a command, it serves a Corefile as CoreDNS and node-cache do, and takes their flags. Every flag may have one dash or two.
#[derive(Parser)]
#[command(name = "doorstep", args_conflicts_with_subcommands = true, args_override_self = true)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Subcommand>,
    #[command(flatten)]
    serve: serve::Flags,
}

#[derive(clap::Subcommand)]
enum Subcommand {
    /// Find the faults of a Corefile, of manifests or of an inventory
    Check(check::Flags),
    /// Say which block takes a name, what each directive does to it, and who answers
    Explain(explain::Flags),
    #[command(flatten)]
    Observe(observe::Command),
    /// Print the DNS objects for a Kubespray inventory, ready for `kubectl apply -f -`
    Render(render::Flags),
    /// Print completions for a shell, or the manual page
    Completions(completions::Flags),
}

/// Runs the command line with the directives of `registry`.
pub fn main(registry: Registry) -> ExitCode {
    let arguments = parse(std::env::args_os()).unwrap_or_else(|error| error.exit());
    let registry = Arc::new(registry);
    match arguments.command {
        Some(Subcommand::Check(flags)) => check::run(&flags, registry),
        Some(Subcommand::Explain(flags)) => explain::run(&flags, registry),
        None => serve::run(&arguments.serve, registry),
        Some(Subcommand::Render(flags)) => render::run(&flags, registry),
        Some(Subcommand::Observe(command)) => observe::run(command),
        Some(Subcommand::Completions(flags)) => {
            output::say(completions::text(&flags, Arguments::command()).trim_end());
            ExitCode::SUCCESS
        }
    }
}

/// Parses a command line and runs nothing, for the tests of the manual.
#[doc(hidden)]
pub fn check_arguments(words: impl IntoIterator<Item = OsString>) -> Result<(), clap::Error> {
    parse(words).map(drop)
}

fn parse(words: impl IntoIterator<Item = OsString>) -> Result<Arguments, clap::Error> {
    let mut command = Arguments::command();
    let words = go_flags::to_long_options(&command, words);
    Arguments::from_arg_matches(&command.try_get_matches_from_mut(words).map_err(with_tip)?)
}

/// Says what was probably meant by a word that is no command.
fn with_tip(mut error: clap::Error) -> clap::Error {
    let Some(ContextValue::String(word)) = error.get(ContextKind::InvalidSubcommand) else { return error };
    let tip = match word.as_str() {
        "version" => "write `-version`",
        "true" | "false" => "join a switch to its value with `=`, as in `-quiet=false`",
        _ if word == "serve" || Path::new(word).is_file() => "serving needs no command: write `doorstep -conf FILE`",
        _ => return error,
    };
    error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
    error
}
