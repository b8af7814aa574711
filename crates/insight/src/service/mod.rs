//! The server's end of the control socket. It runs on the control thread.

mod cache;
mod status;
mod tail;

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Duration;

use doorstep_server::Server;
use doorstep_wire::Name;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::UnixStream;
use tokio::net::unix::WriteHalf;
use tokio::task::JoinSet;
use tokio::time::{MissedTickBehavior, interval, sleep, timeout};

use crate::protocol::{Call, Reply, write_line};
use crate::record;
use crate::socket::{self, Listening};

/// As many again may make short calls, so that forgotten watchers never lock out a flush.
const MAX_CALLERS: usize = 8;
const MAX_CALL_BYTES: u64 = 16 << 10;
const CALL_PATIENCE: Duration = Duration::from_secs(10);
const RETRY_PAUSE: Duration = Duration::from_secs(1);

/// The control socket of this process. Dropping it closes the socket.
pub struct Control {
    place: PathBuf,
    tasks: JoinSet<()>,
}

impl Control {
    /// Starts to record queries, unless `path` is `off`. Without a path, the socket is where the commands look for it.
    pub fn new(path: Option<&Path>) -> Option<Control> {
        (path != Some(Path::new("off"))).then(|| {
            record::start_recording();
            Control { place: path.unwrap_or(Path::new(socket::DEFAULT_PLACE)).to_owned(), tasks: JoinSet::new() }
        })
    }

    /// Takes calls from now on. If there can be no socket, that costs only a warning.
    pub fn open(&mut self, server: &Rc<Server>) {
        let (place, server) = (self.place.clone(), server.clone());
        let mut listening = Listening::open(&place);
        if let Err(error) = &listening {
            let place = place.display();
            log::warn!(
                "no control socket at {place}: {error}; `top` and the like need -control with a free, writable path"
            );
        }
        self.tasks.spawn_local(async move {
            // A predecessor with the same path gives it up when it ends.
            while listening.as_ref().is_err_and(|error| error.kind() == ErrorKind::AddrInUse) {
                sleep(RETRY_PAUSE).await;
                listening = Listening::open(&place);
            }
            if let Ok(listening) = listening {
                take_calls(listening, server).await;
            }
        });
    }
}

async fn take_calls(listening: Listening, server: Rc<Server>) {
    let mut callers = JoinSet::new();
    loop {
        let Ok((stream, _)) = listening.listener.accept().await else {
            sleep(RETRY_PAUSE).await;
            continue;
        };
        while callers.try_join_next().is_some() {}
        let user = rustix::process::geteuid().as_raw();
        if callers.len() < 2 * MAX_CALLERS && stream.peer_cred().is_ok_and(|peer| socket::may_call(peer.uid(), user)) {
            callers.spawn_local(attend(stream, server.clone(), callers.len() >= MAX_CALLERS));
        }
    }
}

/// A caller that has gone, or never says a word, is no news.
async fn attend(mut stream: UnixStream, server: Rc<Server>, is_one_too_many: bool) -> io::Result<()> {
    let (input, output) = stream.split();
    let (mut input, mut line) = (BufReader::new(input.take(MAX_CALL_BYTES)), Vec::new());
    if timeout(CALL_PATIENCE, input.read_until(b'\n', &mut line)).await?? == 0 {
        return Ok(());
    }
    let mut caller = Caller { output, pending: Vec::new() };
    let answered = match serde_json::from_slice::<Call>(&line) {
        Ok(call) if is_one_too_many && call.is_endless() => {
            Err(refusal(format!("{MAX_CALLERS} commands are connected already; end one of them")))
        }
        Err(error) => Err(refusal(format!("version {} does not know this call: {error}", env!("CARGO_PKG_VERSION")))),
        Ok(call) => tokio::select! {
            answered = answer(&call, &server, &mut caller) => answered,
            _ = input.read_u8(), if call.is_endless() => return Ok(()),
        },
    };
    caller.say(&answered.map_or_else(|error| Reply::Refused(error.to_string()), |()| Reply::End));
    caller.send().await
}

async fn answer(call: &Call, server: &Server, caller: &mut Caller<'_>) -> io::Result<()> {
    match call {
        Call::Top { window, follow } => {
            let mut seconds = interval(Duration::from_secs(1));
            seconds.set_missed_tick_behavior(MissedTickBehavior::Skip);
            loop {
                seconds.tick().await;
                caller.say(&Reply::Snapshot(status::snapshot(&server.config(), *window).into()));
                if !follow {
                    break;
                }
                caller.send().await?;
            }
        }
        Call::Tail(filter) => tail::follow(filter, caller).await?,
        Call::Status => caller.say(&Reply::Status(status::status(server).await.into())),
        Call::List { name } => cache::list(server, &parse_name(name)?, caller).await?,
        Call::Flush { name } => caller.say(&Reply::Flushed(cache::flush(server, &parse_name(name)?).await)),
    }
    Ok(())
}

struct Caller<'a> {
    output: WriteHalf<'a>,
    pending: Vec<u8>,
}

impl Caller<'_> {
    fn say(&mut self, reply: &Reply) {
        write_line(&mut self.pending, reply);
    }

    /// Waits for as long as the caller does not read.
    async fn send(&mut self) -> io::Result<()> {
        self.output.write_all(&self.pending).await.map(|()| self.pending.clear())
    }
}

fn parse_name(text: &str) -> io::Result<Name> {
    text.parse().map_err(|error| refusal(format!("`{text}` is no name: {error}")))
}

fn refusal(why: String) -> io::Error {
    io::Error::new(ErrorKind::InvalidInput, why)
}
