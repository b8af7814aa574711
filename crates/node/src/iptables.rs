//! Runs iptables through the backend that the host uses.

use std::io;
use std::net::IpAddr;
use std::process::Stdio;
use std::time::Duration;

use tokio::io::AsyncWriteExt;
use tokio::process::Command;
use tokio::sync::OnceCell;

use crate::metrics::SetupError;
use crate::rules::{self, Goal, Rule};

/// Seconds to wait for the xtables lock, as node-cache and kube-proxy do.
const LOCK_WAIT: &str = "5";
/// Ends a program that hangs, so that later repairs still happen.
const PATIENCE: Duration = Duration::from_secs(30);
/// Another cache may edit the same rules between our listing and our change.
const ATTEMPTS: usize = 3;
/// kubelet makes these in the mangle table of its backend. Before 1.24 there is only the second.
const KUBELET_CHAINS: [&str; 2] = ["-N KUBE-IPTABLES-HINT", "-N KUBE-KUBELET-CANARY"];

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Family {
    V4,
    V6,
}

impl Family {
    pub(crate) const BOTH: [Self; 2] = [Self::V4, Self::V6];

    pub(crate) fn of(address: IpAddr) -> Self {
        if address.is_ipv4() { Self::V4 } else { Self::V6 }
    }

    fn program(self) -> &'static str {
        match self {
            Self::V4 => "iptables",
            Self::V6 => "ip6tables",
        }
    }

    /// Asking iptables-legacy about a table would load it into the kernel of a host that has no use for it.
    fn has_legacy_table(self, table: &str) -> bool {
        let names = match self {
            Self::V4 => "/proc/net/ip_tables_names",
            Self::V6 => "/proc/net/ip6_tables_names",
        };
        std::fs::read_to_string(names).is_ok_and(|names| names.lines().any(|name| name == table))
    }
}

#[derive(Debug, thiserror::Error)]
enum Error {
    #[error("cannot run {0}: {1}; install iptables, or pass -setupiptables=false")]
    Spawn(String, io::Error),
    #[error("{0} did not finish within {PATIENCE:?}")]
    Overdue(String),
    #[error("{0} failed: {1}")]
    Failed(String, String),
    #[error("something else keeps changing them")]
    Unsettled,
}

impl Error {
    fn is_lock(&self) -> bool {
        matches!(self, Self::Failed(_, message) if message.contains("holding the xtables lock"))
    }
}

/// Brings `rules` to `goal`, and says whether that took a change. With nothing to do it runs one program.
pub(crate) async fn apply(family: Family, rules: &[Rule], goal: Goal) -> bool {
    static BACKEND: OnceCell<Backend> = OnceCell::const_new();
    let outcome = async { BACKEND.get_or_try_init(Backend::detect).await?.converge(family, rules, goal).await };
    outcome.await.unwrap_or_else(|error| {
        let kind = if error.is_lock() { SetupError::IPTABLES_LOCK } else { SetupError::IPTABLES };
        kind.report(format_args!("Cannot update the firewall rules: {error}"));
        false
    })
}

/// A backend, as the part of the programs' names that selects it.
#[derive(Clone, Copy, PartialEq)]
struct Backend(&'static str);

impl Backend {
    const NFT: Self = Self("-nft");
    const LEGACY: Self = Self("-legacy");
    const ON_PATH: Self = Self("");

    /// The backend that holds kubelet's chains, or else the only one that filters input, or else `iptables` itself.
    async fn detect() -> Result<Self, Error> {
        let is_kubelets = |line: &str| KUBELET_CHAINS.contains(&line);
        for backend in [Self::NFT, Self::LEGACY] {
            if backend.lists(&["mangle", "-S"], is_kubelets).await? {
                log::info!("Using iptables{}, as kubelet does", backend.0);
                return Ok(backend);
            }
        }
        let filters = |line: &str| line.starts_with("-A ") || line == "-P INPUT DROP";
        let input = ["filter", "-S", "INPUT"];
        Ok(match (Self::NFT.lists(&input, filters).await?, Self::LEGACY.lists(&input, filters).await?) {
            (true, false) => Self::NFT,
            (false, true) => Self::LEGACY,
            _ => Self::ON_PATH,
        })
    }

    /// Whether the listing of a table has such a line, in either family. Fails only where asking later may tell more.
    async fn lists(self, table_and_command: &[&str], is_sought: impl Fn(&str) -> bool) -> Result<bool, Error> {
        for family in Family::BOTH {
            if self == Self::LEGACY && !family.has_legacy_table(table_and_command[0]) {
                continue;
            }
            match run(self.program(family, ""), &[&["-t"], table_and_command].concat(), "").await {
                Ok(listing) if listing.lines().any(&is_sought) => return Ok(true),
                Err(error) if error.is_lock() || matches!(error, Error::Overdue(_)) => return Err(error),
                _ => {}
            }
        }
        Ok(false)
    }

    async fn converge(self, family: Family, rules: &[Rule], goal: Goal) -> Result<bool, Error> {
        let mut last_error = Error::Unsettled;
        for attempt in 0..=ATTEMPTS {
            let change = rules::change(rules, &self.restore(family, rules::LIST).await?, goal);
            if change.is_empty() {
                return Ok(attempt > 0);
            }
            if attempt < ATTEMPTS {
                match self.restore(family, &change).await {
                    Ok(_) => log_change(family, &change),
                    Err(error) => last_error = error,
                }
            }
        }
        Err(last_error)
    }

    async fn restore(self, family: Family, script: &str) -> Result<String, Error> {
        run(self.program(family, "-restore"), &["--noflush"], script).await
    }

    fn program(self, family: Family, suffix: &str) -> String {
        [family.program(), self.0, suffix].concat()
    }
}

fn log_change(family: Family, change: &str) {
    let count = |command| change.lines().filter(|line| line.starts_with(command)).count();
    log::info!("Added {} and removed {} {} rules", count("-I"), count("-D"), family.program());
}

async fn run(program: String, arguments: &[&str], input: &str) -> Result<String, Error> {
    let finish = async {
        let mut command = Command::new(&program);
        command.args(["--wait", LOCK_WAIT]).args(arguments).kill_on_drop(true);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let stdin = child.stdin.take();
        // A program that stops reading early says why in its status and output.
        let feed = async { stdin?.write_all(input.as_bytes()).await.ok() };
        tokio::join!(feed, child.wait_with_output()).1
    };
    match tokio::time::timeout(PATIENCE, finish).await {
        Ok(Ok(output)) if output.status.success() => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
        Ok(Ok(output)) => {
            let message = String::from_utf8_lossy(&output.stderr).split_whitespace().collect::<Vec<_>>().join(" ");
            Err(Error::Failed(program, format!("{message} ({})", output.status)))
        }
        Ok(Err(error)) => Err(Error::Spawn(program, error)),
        Err(_) => Err(Error::Overdue(program)),
    }
}
