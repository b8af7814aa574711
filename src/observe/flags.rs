//! The arguments of the commands that ask a running server, and their help.

use std::net::IpAddr;
use std::time::Duration;

use clap::{Args, Subcommand};
use doorstep_corefile::parse_duration;
use doorstep_insight::LONGEST_WINDOW;
use doorstep_server::logging::Printable;
use doorstep_wire::{Name, Rcode};
use ipnet::IpNet;

#[derive(Subcommand)]
pub enum Command {
    /// Show who asks what, what fails and what is slow
    ///
    /// The server keeps the last minute in tables of a fixed size, so there is nothing to switch on. Without a terminal,
    /// text is printed once, and JSON each second.
    #[command(after_help = "Examples:
  kubectl -n kube-system exec -it POD -- doorstep top
  doorstep top --node worker-3    # from a workstation, with pod names
  doorstep top --once --json | jq '.clients[0]'")]
    Top {
        /// Print one snapshot and end
        #[arg(long)]
        once: bool,
        /// Look back at least this far, up to 60s
        #[arg(long, value_name = "TIME", default_value = "30s", value_parser = parse_window)]
        window: Duration,
        /// The length of each table, except on a terminal's live screen
        #[arg(long, value_name = "COUNT", default_value_t = 10)]
        rows: usize,
        #[command(flatten)]
        server: Server,
    },
    /// Print queries as they are answered
    ///
    /// Each line has the time in UTC, client, transport, rcode, duration, who answered, type and name. A filter may be
    /// repeated for more values, and a query must pass every kind of filter. A slow reader loses lines, never queries.
    #[command(after_help = "Examples:
  doorstep tail --pod shop/checkout-5d8f7
  doorstep tail --node worker-3 --rcode SERVFAIL,REFUSED
  doorstep tail --name example.org --slower-than 100ms")]
    Tail {
        /// Only from this address or network
        #[arg(long, value_name = "ADDRESS", value_delimiter = ',', value_parser = parse_client, conflicts_with = "pod")]
        client: Vec<IpNet>,
        /// Only for this name and those below it
        #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = parse_name)]
        name: Vec<Name>,
        /// Only with this response code, such as NXDOMAIN or SERVFAIL
        #[arg(long, value_name = "RCODE", value_delimiter = ',', value_parser = parse_rcode)]
        rcode: Vec<u16>,
        /// Only if the answer took at least this long, such as 100ms
        #[arg(long, value_name = "TIME", value_parser = parse_time)]
        slower_than: Option<Duration>,
        #[command(flatten)]
        server: Server,
    },
    /// Show a server's version, configuration, last reload, upstreams and caches
    #[command(after_help = "Examples:
  doorstep status --node worker-3
  doorstep status --corefile | diff - Corefile")]
    Status {
        /// Print only the Corefile that is being served
        #[arg(long, conflicts_with = "json")]
        corefile: bool,
        #[command(flatten)]
        server: Server,
    },
    /// List or flush cached answers
    #[command(
        subcommand,
        after_help = "Examples:
  doorstep cache list example.org
  doorstep cache flush db.shop.svc.cluster.local --node worker-3"
    )]
    Cache(Cache),
    /// Make a call for a command that runs this through kubectl
    #[command(hide = true)]
    Relay {
        call: String,
        #[arg(long, env = "DOORSTEP_CONTROL")]
        control: Option<String>,
    },
}

#[derive(Subcommand)]
pub enum Cache {
    /// List the cached answers, with the seconds that each has left
    List(Names),
    /// Forget cached answers, so that the next query for each goes upstream
    Flush(Names),
}

#[derive(Args)]
pub struct Names {
    /// Only this name and those below it [default: all]
    #[arg(value_parser = parse_name)]
    pub name: Option<Name>,
    #[command(flatten)]
    pub server: Server,
}

#[derive(Args)]
pub struct Server {
    /// Print JSON, an object on each line
    #[arg(long)]
    pub json: bool,
    /// Ask the node cache on this node, through your kubectl
    #[arg(long, group = "remote", help_heading = WHICH)]
    pub node: Option<String>,
    /// Ask the node cache that serves this pod, through your kubectl; `top` and `tail` then list only that client
    #[arg(long, value_name = "NAMESPACE/NAME", group = "remote", help_heading = WHICH)]
    pub pod: Option<String>,
    /// The kubectl context to use
    #[arg(long, value_name = "NAME", requires = "remote", help_heading = WHICH)]
    pub context: Option<String>,
    /// The socket of a server that was started with -control
    #[arg(long, value_name = "PATH", env = "DOORSTEP_CONTROL", value_hint = clap::ValueHint::FilePath, help_heading = WHICH)]
    pub control: Option<String>,
}

const WHICH: &str = "Which server (by default the one that runs here)";

fn parse_time(text: &str) -> Result<Duration, &'static str> {
    parse_duration(text).ok_or("write a time with its unit, such as 100ms or 10s")
}

fn parse_window(text: &str) -> Result<Duration, &'static str> {
    Some(parse_time(text)?).filter(|window| *window <= LONGEST_WINDOW).ok_or("a server keeps only the last 60s")
}

fn parse_client(text: &str) -> Result<IpNet, &'static str> {
    let network = text.parse().or_else(|_| text.parse::<IpAddr>().map(|address| address.to_canonical().into()));
    network.map_err(|_| "write an address or a network, such as 10.233.64.0/24; for a pod's name, use --pod")
}

fn parse_name(text: &str) -> Result<Name, String> {
    match text.strip_prefix("*.") {
        Some(zone) => Err(format!("write `{}`, which includes all below it; a real asterisk is \\*", Printable(zone))),
        None => text.parse().map_err(|error| format!("this is no domain name: {error}")),
    }
}

fn parse_rcode(text: &str) -> Result<u16, String> {
    let rcode = text.parse().map(|Rcode(code)| code).or_else(|()| text.parse());
    rcode.map_err(|_| match &*text.to_lowercase() {
        "nodata" => "write NOERROR: NODATA is a NOERROR without records".to_owned(),
        "dropped" => "write REFUSED, which includes the queries that got no reply".to_owned(),
        _ => format!("write one of {}", Rcode::names().collect::<Vec<_>>().join(", ")),
    })
}
