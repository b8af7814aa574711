//! Reads one upstream UDP socket.

use std::io::ErrorKind;
use std::net::UdpSocket;
use std::os::fd::AsFd;
use std::rc::Weak;
use std::sync::Arc;

use doorstep_server::net::{BATCH, Inbox};
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;

use super::Driver;
use crate::engine::PathId;

pub async fn read(driver: Weak<Driver>, path: PathId, socket: AsyncFd<Arc<UdpSocket>>) {
    while let Ok(mut ready) = socket.ready(Interest::READABLE | Interest::ERROR).await
        && let Some(driver) = driver.upgrade()
    {
        let (is_drained, is_open) = driver.tell(|engine, now| {
            let received = Inbox::receive(socket.as_fd(), |datagram| {
                if engine.network.is_open(path) {
                    engine.on_message(path, datagram.bytes, now);
                }
            });
            if let Err(error) = &received
                && error.kind() != ErrorKind::WouldBlock
            {
                engine.on_failed(path, error, now);
            }
            (received.ok() != Some(BATCH), engine.network.is_open(path))
        });
        // Its number may go to a new path at the next dispatch.
        if !is_open {
            return;
        } else if is_drained {
            ready.clear_ready();
        } else {
            tokio::task::yield_now().await;
        }
    }
}
