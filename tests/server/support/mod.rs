//! The real binary, an upstream and clients, all on loopback. hickory-proto writes and reads every message.
//!
//! Tests assert outcomes and counts. Where order matters, a [`Gate`] holds an answer back rather than a timer.

mod client;
mod doorstep;
mod http;
mod messages;
mod upstream;

use std::net::Ipv4Addr;
use std::time::{Duration, Instant};

pub use client::{Asker, Client, Connection};
pub use doorstep::{DNS_PORT, Doorstep, Launch, block};
pub use hickory_proto::op::{Message, ResponseCode};
pub use hickory_proto::rr::RecordType;
pub use http::Http;
pub use messages::*;
pub use upstream::{Asked, Gate, Reaction, Upstream};

/// For anything that must happen. Only a failing test waits this long.
pub const PATIENCE: Duration = Duration::from_secs(30);

/// One of 16 million, so that tests can share port numbers, also with another run. 127.0.x.x is the machine's own.
pub fn own_address() -> Ipv4Addr {
    Ipv4Addr::new(127, rand::random_range(2..255), rand::random(), rand::random_range(1..255))
}

#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < PATIENCE, "waited in vain until {what}");
        sleep_ms(20);
    }
}

pub fn sleep_ms(milliseconds: u64) {
    std::thread::sleep(Duration::from_millis(milliseconds));
}
