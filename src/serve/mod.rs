//! Serving a Corefile: what `doorstep` does without a command.

mod corefile;
mod flags;
mod node;
mod pidfile;
mod systemd;

use std::path::Path;
use std::process::ExitCode;
use std::rc::Rc;
use std::sync::Arc;

use doorstep_insight::Control;
use doorstep_server::logging::Printable;
use doorstep_server::{Config, Failure, Handover, Loader, Registry, Server, Signals, budget, logging, net};

use crate::output::{complain, say, wants_colour};
use corefile::Corefile;
pub use flags::Flags;
use flags::{given, parse_path};
use node::Node;
use pidfile::PidFile;

const VERSION: &str = concat!("Doorstep-", env!("CARGO_PKG_VERSION"));

pub fn run(flags: &Flags, registry: Arc<Registry>) -> ExitCode {
    if flags.version {
        say(VERSION);
    } else if flags.plugins {
        let mut names: Vec<_> = registry.names().collect();
        names.sort_unstable();
        say(&names.join("\n"));
    } else {
        budget::set_total(flags.memory.unwrap_or_else(budget::default_for_container));
        let served = net::runtime().map_err(|error| format!("error: cannot start: {error}")).and_then(|runtime| {
            let served = runtime.block_on(serve(flags, registry));
            runtime.shutdown_background();
            served
        });
        logging::flush();
        if let Err(message) = served {
            complain(&message);
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}

async fn serve(flags: &Flags, registry: Arc<Registry>) -> Result<(), String> {
    // Before signals are caught, so that Ctrl-C ends a wait for standard input.
    let Corefile { origin, path, default_port, is_built_in } = Corefile::choose(flags)?;
    let mut signals = Signals::new().map_err(|error| format!("error: cannot handle signals: {error}"))?;
    logging::install();
    let mut control = Control::new(given(&flags.control));
    let pidfile = given(&flags.pidfile).map(PidFile::new);
    let handover = given(&flags.handover).map(prepare_handover).transpose()?;
    let loader = Loader { default_port, ..Loader::new(registry) };
    let mut node = Node::new(&flags.node, default_port);

    let outcome = async {
        node.prepare(path, &loader).map_err(|error| format!("error: {}", Printable(error)))?;
        let server = tokio::select! {
            biased;
            started = Server::start_with(loader, origin, handover.clone()) => started.map_err(describe)?,
            () = signals.stop() => return Ok(()),
        };
        control.iter_mut().for_each(|control| control.open(&server));
        pidfile.iter().for_each(PidFile::write);
        systemd::notify_ready();
        if !flags.quiet {
            announce(&server.config(), is_built_in.then_some(default_port));
        }
        serve_until_stopped(&server, &mut node, handover.as_ref(), &mut signals).await
    };
    let outcome = outcome.await;
    // A process that has retired leaves the host to its successor, unless that is gone and it failed to step in.
    if outcome.is_err() || !handover.is_some_and(|handover| handover.is_retired()) {
        node.tear_down().await;
    }
    outcome
}

async fn serve_until_stopped(
    server: &Rc<Server>,
    node: &mut Node<'_>,
    handover: Option<&Rc<Handover>>,
    signals: &mut Signals,
) -> Result<(), String> {
    let retirement = || {
        or_idle(handover.map(async |handover| {
            handover.until_retired().await;
            handover
        }))
    };
    loop {
        let handover = tokio::select! {
            biased;
            handover = retirement() => handover,
            () = server.run(signals) => break,
            never = node.attend(server) => match never {},
        };
        tokio::select! {
            biased;
            resumed = handover.stand_by(server) => resumed.map_err(describe)?,
            () = signals.stop() => break,
        }
    }
    log::info!("Shutting down");
    let stop = async {
        if let Some(handover) = handover {
            handover.hand_back().await;
        }
        tokio::select! { biased; _ = retirement() => {}, () = server.serve_lameduck() => {} }
        server.drain().await;
    };
    tokio::select! { () = stop => {}, () = signals.impatience() => {} }
    Ok(())
}

fn prepare_handover(folder: &Path) -> Result<Rc<Handover>, String> {
    Handover::new(folder.to_owned(), std::env::var("POD_UID").unwrap_or_default()).map_err(|error| {
        let folder = Printable(folder.display());
        format!(
            "error: cannot make a socket in `{folder}`: {error}; give -handover a writable folder with a short path"
        )
    })
}

fn describe(failure: Failure) -> String {
    failure.render(wants_colour(&std::io::stderr()))
}

/// Never ends if there is no work.
async fn or_idle<T>(work: Option<impl Future<Output = T>>) -> T {
    match work {
        Some(work) => work.await,
        None => std::future::pending().await,
    }
}

fn announce(config: &Config, built_in_port: Option<u16>) {
    for (address, key) in config.blocks.iter().flat_map(|block| block.listeners()) {
        let host = address.specific().map(|host| format!(" on {}", host.ip())).unwrap_or_default();
        logging::line(&format!("{}:{}{host}", key.zone, key.port));
    }
    logging::line(VERSION);
    if let Some(port) = built_in_port {
        logging::line("There is no Corefile, so this is a cache in front of the resolvers of /etc/resolv.conf. Try:");
        logging::line(&format!("    dig @127.0.0.1 -p {port} example.org"));
    }
}
