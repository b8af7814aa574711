//! Serves one TCP listener.

mod connection;

use std::io::{self, ErrorKind};
use std::net::TcpListener;
use std::sync::Arc;
use std::time::Duration;

use connection::Connection;
pub(crate) use connection::REFUSED;
use socket2::SockRef;
use tokio::task::{spawn_local, yield_now};

use super::{BATCH, Routing, Stop};
use crate::logging::Throttle;

/// The pause after `accept` fails, mostly for lack of descriptors.
pub const ACCEPT_PAUSE: Duration = Duration::from_millis(50);

static ACCEPT_WARNING: Throttle = Throttle::new(Duration::from_secs(60));

pub async fn serve(listener: Arc<TcpListener>, routing: Routing, stop: Stop) -> io::Result<()> {
    let address = listener.local_addr()?;
    let readiness = super::watch_readable(listener.clone())?;
    let accept = || {
        let (socket, peer) = SockRef::from(&*listener).accept4(libc::SOCK_NONBLOCK | libc::SOCK_CLOEXEC)?;
        let (stream, peer) = (std::net::TcpStream::from(socket), peer.as_socket().ok_or(ErrorKind::InvalidData)?);
        let local = if address.ip().is_unspecified() { stream.local_addr()? } else { address };
        if let Some(connection) = Connection::admit(stream, (peer, local))? {
            spawn_local(connection.converse(routing.clone(), stop.clone(), false));
        }
        Ok::<(), io::Error>(())
    };
    let accepting = async {
        while let Ok(mut ready) = readiness.readable().await {
            match (0..BATCH).try_for_each(|_| accept()) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => ready.clear_ready(),
                Err(error) if error.kind() != ErrorKind::ConnectionAborted => {
                    ACCEPT_WARNING.warn(format_args!("cannot accept a connection on {address}: {error}"));
                    tokio::time::sleep(ACCEPT_PAUSE).await;
                }
                _ => yield_now().await,
            }
        }
    };
    let mut stopped = stop.clone();
    tokio::select! { () = accepting => {}, _ = stopped.changed() => {} }
    // Connections in the backlog would be reset with the socket.
    let _ = (0..BATCH * BATCH).try_for_each(|_| accept());
    Ok(())
}

/// A connection between two processes, with no answer owed.
pub struct Migrant {
    pub stream: std::net::TcpStream,
    /// What has arrived of its next query.
    pub input: Vec<u8>,
}

/// Goes on with a connection where another process left off.
pub fn adopt(Migrant { stream, input }: Migrant, routing: Routing, stop: Stop) -> io::Result<()> {
    let ends = (stream.peer_addr()?, stream.local_addr()?);
    if let Some(connection) = Connection::admit(stream, ends)? {
        connection.input.replace(input);
        spawn_local(connection.converse(routing, stop, true));
    }
    Ok(())
}
