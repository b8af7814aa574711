//! `top` in a terminal: redraws on each snapshot, key and change of size, and leaves the terminal as it found it.

use std::collections::BTreeMap;
use std::io::{self, IsTerminal, Read, Write};
use std::net::IpAddr;

use rustix::termios::{OptionalActions, Termios, tcgetattr, tcgetwinsize, tcsetattr};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::mpsc;

use super::top::screen;
use crate::Error;
use crate::client::{Replies, Session};
use crate::protocol::{Reply, Snapshot};
use crate::report::{Report, Scope};

/// As many clients as a server keeps.
const ROWS: usize = 256;

/// `kubectl exec` gives none without `-t`.
pub fn has_terminal() -> bool {
    io::stdout().is_terminal()
        && io::stdin().is_terminal()
        && std::env::var_os("TERM").is_none_or(|term| term != "dumb")
}

pub async fn live(session: &Session, mut replies: Replies, colour: bool) -> Result<(), Error> {
    let mut snapshots = BTreeMap::new();
    // A failure to connect is told on the ordinary screen.
    while !replies.has_all_servers() {
        take(&mut snapshots, replies.next().await?);
    }
    let [mut resized, mut terminated, mut interrupted] =
        [signal(SignalKind::window_change())?, signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?];
    let (_terminal, mut keys) = (Terminal::enter()?, read_keys());
    // The choice follows a client through the ranks. Until one is made, it is the busiest.
    let (mut chosen, mut paused) = (None::<IpAddr>, None);
    loop {
        let scope = Scope { pods: &session.names().clone(), clients: &session.pod_addresses, rows: ROWS };
        let report = Report::new(paused.as_ref().unwrap_or(&snapshots).values(), &scope);
        let selected = report.clients.iter().position(|client| Some(client.address) == chosen).unwrap_or(0);
        draw(&report, selected, paused.is_some(), colour)?;
        let choose = |row: usize| report.clients.get(row).filter(|_| row > 0).map(|client| client.address);
        tokio::select! {
            reply = replies.next() => take(&mut snapshots, reply?),
            key = keys.recv() => match key.unwrap_or(Key::Quit) {
                Key::Up => chosen = choose(selected.saturating_sub(1)),
                Key::Down => chosen = choose(selected + 1).or(chosen),
                Key::Pause => paused = paused.is_none().then(|| snapshots.clone()),
                Key::Quit => return Ok(()),
            },
            _ = resized.recv() => {}
            _ = terminated.recv() => return Ok(()),
            _ = interrupted.recv() => return Ok(()),
        }
    }
}

fn take(snapshots: &mut BTreeMap<usize, Snapshot>, reply: Option<(usize, Reply)>) {
    match reply {
        Some((server, Reply::Snapshot(snapshot))) => _ = snapshots.insert(server, *snapshot),
        Some((server, _)) => _ = snapshots.remove(&server),
        None => {}
    }
}

fn draw(report: &Report, selected: usize, is_paused: bool, colour: bool) -> io::Result<()> {
    // A terminal from kubectl has no size for a moment.
    let size = tcgetwinsize(io::stdout()).ok().filter(|size| size.ws_col > 0 && size.ws_row > 0);
    let size = size.map_or((80, 24), |size| (size.ws_col.into(), size.ws_row.into()));
    let lines = screen(report, selected, is_paused, size);
    let rows = lines.iter().zip(1..).map(|(line, row)| format!("\x1b[{row}H\x1b[K{}", line.render(colour)));
    write(&rows.collect::<String>())
}

fn write(text: &str) -> io::Result<()> {
    io::stdout().write_all(text.as_bytes()).and_then(|()| io::stdout().flush())
}

enum Key {
    Up,
    Down,
    Pause,
    Quit,
}

fn read_keys() -> mpsc::Receiver<Key> {
    let (sender, keys) = mpsc::channel(16);
    std::thread::spawn(move || {
        let mut last = [0; 3];
        for byte in io::stdin().lock().bytes().map_while(Result::ok) {
            last = [last[1], last[2], byte];
            let key = match last {
                [0x1b, b'[' | b'O', b'A'] | [.., b'k'] => Key::Up,
                [0x1b, b'[' | b'O', b'B'] | [.., b'j'] => Key::Down,
                [.., b' '] => Key::Pause,
                // Ctrl-C and Ctrl-D.
                [.., b'q' | 3 | 4] => Key::Quit,
                _ => continue,
            };
            let _ = sender.blocking_send(key);
        }
    });
    keys
}

/// Raw keys and the alternate screen, until it is dropped.
struct Terminal(Termios);

impl Terminal {
    fn enter() -> io::Result<Terminal> {
        let terminal = Terminal(tcgetattr(io::stdin())?);
        let mut raw = terminal.0.clone();
        raw.make_raw();
        tcsetattr(io::stdin(), OptionalActions::Now, &raw)?;
        write("\x1b[?1049h\x1b[?25l").map(|()| terminal)
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = write("\x1b[?25h\x1b[?1049l");
        let _ = tcsetattr(io::stdin(), OptionalActions::Now, &self.0);
    }
}
