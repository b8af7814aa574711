//! `top`, `tail`, `status` and `cache`: the commands that ask a running server.

mod flags;

use std::path::PathBuf;
use std::process::ExitCode;

use doorstep_insight::commands::{self, Format, Top};
use doorstep_insight::{Error, Filter, Target};
use doorstep_server::logging::Printable;
use doorstep_wire::Name;

use crate::output::{complain, wants_colour};
pub use flags::Command;
use flags::{Cache, Names, Server};

pub fn run(command: Command) -> ExitCode {
    let runtime = doorstep_server::net::runtime().map_err(|error| Error::Failed(format!("cannot start: {error}")));
    match runtime.and_then(|runtime| runtime.block_on(call(command))) {
        Err(error) if !error.is_closed_pipe() => {
            complain(&format!("error: {}", Printable(error)));
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

async fn call(command: Command) -> Result<(), Error> {
    match command {
        Command::Top { once, window, rows, server } => {
            commands::top(&server.target(), &Top { window, rows, once }, server.format()).await
        }
        Command::Tail { client, name, rcode, slower_than, server } => {
            let (names, slower_than) = (name.iter().map(Name::to_string).collect(), slower_than.unwrap_or_default());
            let filter = Filter { clients: client, names, rcodes: rcode, slower_than };
            commands::tail(&server.target(), filter, server.format()).await
        }
        Command::Status { corefile, server } => commands::status(&server.target(), corefile, server.format()).await,
        Command::Cache(Cache::List(Names { name, server })) => {
            commands::list_cache(&server.target(), &name.unwrap_or_default(), server.format()).await
        }
        Command::Cache(Cache::Flush(Names { name, server })) => {
            commands::flush_cache(&server.target(), &name.unwrap_or_default(), server.format()).await
        }
        Command::Relay { call, control } => commands::relay(given(control).as_deref(), &call).await,
    }
}

impl Server {
    fn target(&self) -> Target {
        let (node, pod, context) = (self.node.clone(), self.pod.clone(), self.context.clone());
        Target { control: given(self.control.clone()), node, pod, context }
    }

    fn format(&self) -> Format {
        if self.json { Format::Json } else { Format::Text { colour: wants_colour(&std::io::stdout()) } }
    }
}

/// As for the server's flag, an empty value is the same as none.
fn given(path: Option<String>) -> Option<PathBuf> {
    path.filter(|path| !path.is_empty()).map(PathBuf::from)
}
