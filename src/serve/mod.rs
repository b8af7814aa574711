//! Serving a Corefile: what `doorstep` does without a command.

mod node;
mod pidfile;
mod systemd;

use std::convert::Infallible;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::rc::Rc;
use std::sync::Arc;

use doorstep_corefile::Source;
use doorstep_insight::Control;
use doorstep_server::logging::Printable;
use doorstep_server::{Config, Failure, Handover, Loader, Origin, Registry, Server, Signals, budget, logging, net};

use crate::go_flags::GoBoolean;
use crate::output::{complain, say, wants_colour};
use node::{Node, NodeFlags};
use pidfile::PidFile;

const VERSION: &str = concat!("Doorstep-", env!("CARGO_PKG_VERSION"));
/// The built-in Corefile needs no privileges.
const BUILT_IN_PORT: u16 = 1053;

#[derive(clap::Args)]
pub struct Flags {
    /// The Corefile to serve [default: ./Corefile, or else a cache in front of the system's resolvers]
    #[arg(long, value_name = "FILE", value_parser = parse_path)]
    conf: Option<PathBuf>,
    /// The port of server blocks that name none [default: 53]
    #[arg(long = "dns.port", visible_alias = "p", value_name = "PORT")]
    port: Option<u16>,
    /// Memory for caches, waiting queries and connections, such as 128Mi [default: 64Mi, or half of the container's limit if that is less]
    #[arg(long, value_name = "SIZE", env = "DOORSTEP_MEMORY", value_parser = parse_size)]
    memory: Option<usize>,
    /// Write the process id here once serving
    #[arg(long, value_name = "FILE", value_parser = parse_path)]
    pidfile: Option<PathBuf>,
    /// Take the sockets and the cache from the process that was started with the same folder, and give them to the next
    #[arg(long, value_name = "FOLDER", value_parser = parse_path)]
    handover: Option<PathBuf>,
    /// The socket for `top`, `tail`, `status` and `cache`, a folder for it, or `off` [default: /dev/shm, where they look]
    #[arg(long, value_name = "PATH", env = "DOORSTEP_CONTROL", value_parser = parse_path)]
    control: Option<PathBuf>,
    /// Do not list the zones at start
    #[arg(long, go_boolean = false)]
    quiet: bool,
    /// List the directives
    #[arg(long, go_boolean = false)]
    plugins: bool,
    /// Print the version
    #[arg(long, go_boolean = false)]
    version: bool,
    #[command(flatten)]
    node: NodeFlags,
}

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
    let mut signals = Signals::new().map_err(|error| format!("error: cannot handle signals: {error}"))?;
    logging::install();
    let mut control = Control::new(given(&flags.control));
    let pidfile = given(&flags.pidfile).map(PidFile::new);
    let handover = given(&flags.handover).map(prepare_handover).transpose()?;
    let conf = given(&flags.conf).unwrap_or(Path::new("Corefile"));
    let is_built_in = given(&flags.conf).is_none() && !conf.exists() && !flags.node.is_in_use();
    let (origin, default_port) = match is_built_in {
        true => (Origin::Text(Source::new("built-in Corefile", include_str!("../default.Corefile"))), BUILT_IN_PORT),
        false => (Origin::File(conf.to_owned()), 53),
    };
    let default_port = flags.port.unwrap_or(default_port);
    let loader = Loader { default_port, ..Loader::new(registry) };
    let mut node = Node::new(&flags.node, default_port);

    let outcome = async {
        node.prepare(conf, &loader).map_err(|error| format!("error: {}", Printable(error)))?;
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
    let retirement = || or_idle(handover.map(async |handover| (handover.until_retired().await, handover).1));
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

/// clap's own parser refuses an empty path.
fn parse_path(text: &str) -> Result<PathBuf, Infallible> {
    Ok(text.into())
}

/// In Go, an empty value is the same as none.
fn given(path: &Option<PathBuf>) -> Option<&Path> {
    path.as_deref().filter(|path| !path.as_os_str().is_empty())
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

/// Reads a size as Kubernetes writes it.
fn parse_size(text: &str) -> Result<usize, String> {
    let (digits, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    let units = [
        ("", 1),
        ("k", 1000),
        ("M", 1_000_000),
        ("G", 1_000_000_000),
        ("Ki", 1 << 10),
        ("Mi", 1 << 20),
        ("Gi", 1 << 30),
    ];
    let factor = units.iter().find(|(name, _)| *name == unit.trim_end_matches('B')).map(|(_, factor)| *factor);
    let bytes = digits.parse::<usize>().ok().zip(factor).and_then(|(count, factor)| count.checked_mul(factor));
    let least = budget::MINIMUM >> 20;
    bytes
        .filter(|&bytes| bytes >= budget::MINIMUM)
        .ok_or(format!("write a size of at least {least}Mi, such as 128Mi or 1Gi"))
}
