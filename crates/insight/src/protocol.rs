//! What passes over the control socket: one [`Call`], then [`Reply`]s, each a line of JSON.

use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use ipnet::IpNet;
use serde::{Deserialize, Serialize};

use crate::traffic::Traffic;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Call {
    /// With `follow`, a snapshot each second.
    Top {
        window: Duration,
        follow: bool,
    },
    Tail(Filter),
    Status,
    List {
        name: String,
    },
    Flush {
        name: String,
    },
}

impl Call {
    /// Whether replies go on until the caller hangs up.
    pub fn is_endless(&self) -> bool {
        matches!(self, Call::Top { follow: true, .. } | Call::Tail(_))
    }
}

/// Which queries `tail` shows. One must match an item of each list that has any.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Filter {
    pub clients: Vec<IpNet>,
    /// Each with all below it.
    pub names: Vec<String>,
    pub rcodes: Vec<u16>,
    pub slower_than: Duration,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reply {
    Snapshot(Box<Snapshot>),
    /// Every query from here on is shown or counted as lost.
    Watching,
    Query(Query),
    Lost(u64),
    Status(Box<Status>),
    Stored(Stored),
    Flushed(u64),
    Refused(String),
    /// The last reply. Without it, the others were cut short.
    End,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Snapshot {
    pub process: Process,
    pub traffic: Traffic,
    pub upstreams: Vec<Upstream>,
    pub suppresses_aaaa: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Process {
    pub version: String,
    pub host: String,
    pub pid: u32,
    pub uptime_seconds: u64,
    pub memory: Memory,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Memory {
    pub resident_bytes: u64,
    pub budget_bytes: u64,
    pub used_bytes: u64,
    pub shares: Vec<Share>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Share {
    pub name: String,
    pub budget_bytes: u64,
    pub used_bytes: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Upstream {
    pub address: SocketAddr,
    pub health: Health,
    pub round_trip_ms: Option<f64>,
}

/// From the least remarkable to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Health {
    /// It has neither answered nor failed yet.
    Untried,
    Up,
    /// It fails its checks, but is still asked.
    Failing,
    Down,
    Looping,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Query {
    /// Seconds since 1970.
    pub time: f64,
    pub client: IpAddr,
    pub port: u16,
    /// Only the caller knows it.
    pub pod: Option<String>,
    pub transport: String,
    pub name: String,
    #[serde(rename = "type")]
    pub rtype: String,
    /// `None` if no reply was sent.
    pub rcode: Option<String>,
    pub answers: usize,
    pub answered_by: Option<String>,
    pub upstream: Option<SocketAddr>,
    pub error: Option<String>,
    pub duration_ms: f64,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Status {
    /// Only the caller knows it.
    pub pod: Option<String>,
    #[serde(flatten)]
    pub process: Process,
    /// False while it shuts down, or stands by after a handover.
    pub serving: bool,
    pub queries: u64,
    pub failed: u64,
    pub hit_ratio: Option<f64>,
    pub corefile: Corefile,
    pub last_reload: Option<Reload>,
    pub blocks: Vec<Block>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Corefile {
    pub path: String,
    pub sha512: String,
    pub loaded_seconds_ago: u64,
    pub text: String,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Reload {
    pub seconds_ago: u64,
    pub error: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Block {
    pub zones: Vec<String>,
    pub view: Option<String>,
    pub listeners: Vec<String>,
    pub directives: Vec<String>,
    /// The directives that cannot answer yet.
    pub not_ready: Vec<String>,
    pub cache: Option<Cache>,
    pub upstreams: Vec<Upstream>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Cache {
    pub successes: usize,
    pub denials: usize,
}

/// One answer in a cache.
#[derive(Debug, Serialize, Deserialize)]
pub struct Stored {
    pub name: String,
    #[serde(rename = "type")]
    pub rtype: String,
    pub rcode: String,
    /// Seconds left. At 0 it is served only as a stale answer.
    pub ttl: u32,
    pub data: Vec<String>,
    /// The first zone of its block.
    pub block: String,
}

pub fn write_line(out: &mut Vec<u8>, message: &impl Serialize) {
    serde_json::to_writer(&mut *out, message).expect("plain data, and memory to write to");
    out.push(b'\n');
}

/// To the microsecond.
pub fn millis(duration: Duration) -> f64 {
    duration.as_micros() as f64 / 1000.0
}
