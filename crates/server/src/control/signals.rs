//! The signals that CoreDNS obeys.

use std::io;

use tokio::signal::unix::{Signal, SignalKind, signal};

/// Make this first: until then each of these signals ends the process.
pub struct Signals {
    reload: Signal,
    stop: [Signal; 3],
}

impl Signals {
    pub fn new() -> io::Result<Signals> {
        // CoreDNS ignores these, and a handler outlives its stream.
        drop((signal(SignalKind::hangup())?, signal(SignalKind::user_defined2())?));
        let stop = [signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?, signal(SignalKind::quit())?];
        Ok(Signals { reload: signal(SignalKind::user_defined1())?, stop })
    }

    /// Waits for a signal: true for SIGUSR1, false for one that asks to stop.
    pub(super) async fn next_is_reload(&mut self) -> bool {
        let [terminate, interrupt, quit] = &mut self.stop;
        tokio::select! {
            _ = self.reload.recv() => true,
            _ = terminate.recv() => false,
            _ = interrupt.recv() => false,
            _ = quit.recv() => false,
        }
    }

    /// Waits for a signal that asks to stop.
    pub async fn stop(&mut self) {
        while self.next_is_reload().await {}
    }

    /// Waits for a further SIGINT or SIGQUIT: someone who will not wait for a clean stop.
    pub async fn impatience(&mut self) {
        let [_, interrupt, quit] = &mut self.stop;
        tokio::select! { _ = interrupt.recv() => {}, _ = quit.recv() => {} }
    }
}
