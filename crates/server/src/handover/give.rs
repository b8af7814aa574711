//! The old process's side.

use std::io;
use std::os::fd::AsFd;
use std::rc::Rc;

use tokio::net::{UnixListener, UnixStream};
use tokio::sync::mpsc;
use tokio::task::JoinSet;

use super::Handover;
use super::channel::{Channel, Kind, MAX_BODY, VERSION};
use crate::net::tcp::{ACCEPT_PAUSE, Migrant};
use crate::{Server, Stage};

/// A process that serves on our sockets.
struct Successor {
    channel: Channel,
    same_version: bool,
}

impl Handover {
    /// Answers callers side by side, so that one that hangs holds up no other, until one has taken over.
    pub(super) async fn take_calls(self: Rc<Self>, listener: UnixListener, server: Rc<Server>) {
        let mut calls = JoinSet::new();
        let successor = loop {
            tokio::select! {
                accepted = listener.accept() => match accepted {
                    Ok((stream, _)) => drop(calls.spawn_local(self.clone().answer(stream, server.clone()))),
                    Err(_) => tokio::time::sleep(ACCEPT_PAUSE).await,
                },
                Some(Ok(outcome)) = calls.join_next() => match outcome {
                    Ok(Some(successor)) => break successor,
                    Ok(None) => {}
                    Err(error) => log::warn!("A handover came to nothing, so this process serves on: {error}"),
                },
            }
        };
        let (heir, migrants) = mpsc::unbounded_channel();
        server.retire(successor.same_version.then_some(heir)).await;
        log::info!("Handed the sockets over");
        self.transfers.borrow_mut().spawn_local(send_connections(successor.channel, migrants));
        self.standing_by.take();
        self.retired.send_replace(true);
    }

    async fn answer(self: Rc<Self>, stream: UnixStream, server: Rc<Server>) -> io::Result<Option<Successor>> {
        let channel = Channel::with_same_user(stream)?;
        let hello = channel.receive().await?;
        let (Kind::Hello, [version, stands_by, pod @ ..]) = (hello.kind, &hello.body[..]) else {
            return Err(io::Error::other("the caller is no Doorstep"));
        };
        let was_replaced = self.replaced.borrow().iter().any(|replaced| replaced.as_bytes() == pod);
        if (*stands_by != 0 || was_replaced) && !self.leaving.get() {
            channel.send(Kind::Wait, &[], None).await?;
            let mut standing_by = self.standing_by.borrow_mut();
            standing_by.retain(Channel::is_open);
            standing_by.push(channel);
            return Ok(None);
        }

        for socket in server.lend_sockets() {
            channel.send(Kind::Socket, &[], Some(socket.as_fd())).await?;
        }
        let same_version = *version == VERSION;
        if same_version {
            for stage in server.config().blocks.iter().flat_map(|block| &block.chain) {
                send_state(&channel, stage).await?;
            }
        } else {
            log::warn!("The successor speaks handover version {version}, not {VERSION}, and gets only the sockets");
        }
        let pods = [self.pod.clone(), self.replaced.borrow().join("\n")].join("\n");
        channel.send(Kind::End, &[pods.as_bytes()], None).await?;
        // However long it takes to start: we go on serving meanwhile.
        while channel.next().await?.kind != Kind::Serving {}
        Ok(Some(Successor { channel, same_version }))
    }
}

async fn send_state(channel: &Channel, stage: &Stage) -> io::Result<()> {
    let state = stage.plugin.export_state();
    let mut pieces = state.chunks(MAX_BODY - stage.fingerprint.len() - 1);
    while let Some(piece) = pieces.next() {
        channel.send(Kind::State, &[&stage.fingerprint, &[u8::from(pieces.len() > 0)], piece], None).await?;
    }
    Ok(())
}

/// Ends when the last connection has left or closed.
async fn send_connections(channel: Channel, mut migrants: mpsc::UnboundedReceiver<Migrant>) {
    while let Some(Migrant { stream, input }) = migrants.recv().await {
        if let Err(error) = channel.send(Kind::Connection, &[&input], Some(stream.as_fd())).await {
            return log::warn!("Cannot pass clients' connections on: {error}");
        }
    }
}
