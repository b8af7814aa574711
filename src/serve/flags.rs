//! The server's flags: those of CoreDNS, and Doorstep's own.

use std::convert::Infallible;
use std::path::{Path, PathBuf};

use doorstep_server::budget;

use super::node::NodeFlags;
use crate::go_flags::GoBoolean;

#[derive(clap::Args)]
pub struct Flags {
    /// The Corefile to serve, or `stdin` to read it from standard input [default: ./Corefile, or else a cache in front of the system's resolvers]
    #[arg(long, value_name = "FILE", value_parser = parse_path)]
    pub(super) conf: Option<PathBuf>,
    /// The port of server blocks that name none [default: 53]
    #[arg(long = "dns.port", visible_alias = "p", value_name = "PORT")]
    pub(super) port: Option<u16>,
    /// The memory budget for caches, waiting queries and connections, such as 128Mi [default: 64Mi, or half of the container's limit if that is less]
    #[arg(long, value_name = "SIZE", env = "DOORSTEP_MEMORY", value_parser = parse_size)]
    pub(super) memory: Option<usize>,
    /// Write the process id to this file once the server answers
    #[arg(long, value_name = "FILE", value_parser = parse_path)]
    pub(super) pidfile: Option<PathBuf>,
    /// Upgrade without losing a query: take the sockets and the cache from the running process that was given the same folder
    #[arg(long, value_name = "FOLDER", value_parser = parse_path)]
    pub(super) handover: Option<PathBuf>,
    /// The socket for `top`, `tail`, `status` and `cache`, a folder for it, or `off` [default: /dev/shm, where they look]
    #[arg(long, value_name = "PATH", env = "DOORSTEP_CONTROL", value_parser = parse_path)]
    pub(super) control: Option<PathBuf>,
    /// Do not list the zones at start
    #[arg(long, go_boolean = false)]
    pub(super) quiet: bool,
    /// List the directives that this binary knows
    #[arg(long, go_boolean = false)]
    pub(super) plugins: bool,
    /// Print the version
    #[arg(long, go_boolean = false)]
    pub(super) version: bool,
    #[command(flatten)]
    pub(super) node: NodeFlags,
}

/// clap's own parser refuses an empty path.
pub fn parse_path(text: &str) -> Result<PathBuf, Infallible> {
    Ok(text.into())
}

/// In Go, an empty value is the same as none.
pub fn given(path: &Option<PathBuf>) -> Option<&Path> {
    path.as_deref().filter(|path| !path.as_os_str().is_empty())
}

/// Reads a size as Kubernetes writes it.
fn parse_size(text: &str) -> Result<usize, String> {
    const UNITS: [(&str, u32); 7] = [
        ("", 1),
        ("k", 1000),
        ("M", 1_000_000),
        ("G", 1_000_000_000),
        ("Ki", 1 << 10),
        ("Mi", 1 << 20),
        ("Gi", 1 << 30),
    ];
    let (number, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len()));
    let factor = UNITS.iter().find(|(name, _)| *name == unit.trim_end_matches('B')).map(|(_, factor)| *factor);
    let bytes = number.parse::<f64>().ok().zip(factor).map(|(count, factor)| (count * f64::from(factor)) as usize);
    // The cast gives the highest value for all that does not fit.
    let size = bytes.filter(|bytes| (budget::MINIMUM..usize::MAX).contains(bytes));
    size.ok_or(format!("write a size of at least {}Mi, such as 128Mi or 1Gi", budget::MINIMUM >> 20))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_size_is_read_as_in_a_pods_limits() {
        let sizes = ["2097152", "30M", "128Mi", "128MiB", "1.5Gi"].map(|text| parse_size(text).unwrap());
        assert_eq!(sizes, [2 << 20, 30_000_000, 128 << 20, 128 << 20, 3 << 29]);
        for text in ["", "128", "128m", "Mi", "1.2.3Gi", "-1Gi", "99999999999999Gi"] {
            assert!(parse_size(text).is_err(), "{text}");
        }
    }
}
