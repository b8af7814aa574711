//! Serving a Corefile: what `doorstep` does without a command.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use doorstep_corefile::Source;
use doorstep_server::logging::Printable;
use doorstep_server::{Config, Loader, Origin, Registry, Server, Signals, budget, logging, net};

use crate::go_flags::GoBoolean;
use crate::output::{complain, say, wants_colour};

const VERSION: &str = concat!("Doorstep-", env!("CARGO_PKG_VERSION"));
/// The built-in Corefile needs no privileges.
const BUILT_IN_PORT: u16 = 1053;

#[derive(clap::Args)]
pub struct Flags {
    /// The Corefile to serve [default: ./Corefile, or else a cache in front of the system's resolvers]
    #[arg(long, value_name = "FILE")]
    conf: Option<PathBuf>,
    /// The port of server blocks that name none [default: 53]
    #[arg(long = "dns.port", visible_alias = "p", value_name = "PORT")]
    port: Option<u16>,
    /// Memory for caches, waiting queries and connections, such as 128Mi [default: 64Mi, or half of the container's limit if that is less]
    #[arg(long, value_name = "SIZE", env = "DOORSTEP_MEMORY", value_parser = parse_size)]
    memory: Option<usize>,
    /// Write the process id here once serving
    #[arg(long, value_name = "FILE")]
    pidfile: Option<PathBuf>,
    /// Do not list the zones at start
    #[arg(long, go_boolean = false)]
    quiet: bool,
    /// List the directives
    #[arg(long, go_boolean = false)]
    plugins: bool,
    /// Print the version
    #[arg(long, go_boolean = false)]
    version: bool,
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
    let file = given(&flags.conf).or_else(|| Some(Path::new("Corefile")).filter(|path| path.exists()));
    let (origin, default_port) = match file {
        Some(path) => (Origin::File(path.to_owned()), 53),
        None => (Origin::Text(Source::new("built-in Corefile", include_str!("default.Corefile"))), BUILT_IN_PORT),
    };
    let default_port = flags.port.unwrap_or(default_port);
    let started = Server::start(Loader { default_port, ..Loader::new(registry) }, origin).await;
    let server = started.map_err(|failure| failure.render(wants_colour(&std::io::stderr())))?;
    let _pidfile = given(&flags.pidfile).map(PidFile::write).transpose()?;
    if !flags.quiet {
        announce(&server.config());
        if file.is_none() {
            logging::line(
                "There is no Corefile, so this is a cache in front of the resolvers of /etc/resolv.conf. Try:",
            );
            logging::line(&format!("    dig @127.0.0.1 -p {default_port} example.org"));
        }
    }

    server.run(&mut signals).await;
    log::info!("Shutting down");
    let stop = async {
        server.serve_lameduck().await;
        server.drain().await;
    };
    tokio::select! { () = stop => {}, () = signals.impatience() => {} }
    Ok(())
}

/// In Go, an empty value is the same as none.
fn given(path: &Option<PathBuf>) -> Option<&Path> {
    path.as_deref().filter(|path| !path.as_os_str().is_empty())
}

fn announce(config: &Config) {
    for (address, key) in config.blocks.iter().flat_map(|block| block.listeners()) {
        let host = address.specific().map(|host| format!(" on {}", host.ip())).unwrap_or_default();
        logging::line(&format!("{}:{}{host}", key.zone, key.port));
    }
    logging::line(VERSION);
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

/// Removes its file when dropped.
struct PidFile<'a>(&'a Path);

impl PidFile<'_> {
    fn write(path: &Path) -> Result<PidFile<'_>, String> {
        std::fs::write(path, format!("{}\n", std::process::id()))
            .map_err(|error| format!("error: cannot write the pidfile `{}`: {error}", Printable(path.display())))?;
        Ok(PidFile(path))
    }
}

impl Drop for PidFile<'_> {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(self.0);
    }
}
