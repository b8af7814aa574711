//! The part of sd_notify(3) that a unit of `Type=notify` needs.

use std::ffi::OsStr;
use std::io;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram};

/// Says that the server answers, if systemd waits for that.
pub fn notify_ready() {
    if let Some(Err(error)) = std::env::var_os("NOTIFY_SOCKET").map(|socket| send(&socket, b"READY=1")) {
        log::warn!("Cannot tell systemd that the server is ready: {error}");
    }
}

fn send(socket: &OsStr, message: &[u8]) -> io::Result<usize> {
    let address = match socket.as_encoded_bytes() {
        [b'@', name @ ..] => SocketAddr::from_abstract_name(name),
        _ => SocketAddr::from_pathname(socket),
    };
    UnixDatagram::unbound()?.send_to_addr(message, &address?)
}
