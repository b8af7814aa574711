//! The commands, each from its call to its last line of output.

use std::collections::BTreeMap;
use std::io::{self, BufWriter, Write};
use std::net::Shutdown;
use std::path::Path;
use std::time::Duration;

use doorstep_server::logging::Printable;
use doorstep_wire::Name;
use serde::Serialize;

use crate::client::{Session, local};
use crate::protocol::{Call, Reply, Stored, write_line};
use crate::report::{Report, Scope};
use crate::view::{self, Line};
use crate::{Error, Filter, Target};

/// A listing is sorted in runs of this many answers, since the command may share a pod's memory limit.
const SORTED_RUN: usize = 20_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Json,
    Text { colour: bool },
}

pub struct Top {
    pub window: Duration,
    /// Of each table.
    pub rows: usize,
    pub once: bool,
}

/// Takes over the terminal if there is one. Otherwise text is printed once, and JSON each second.
pub async fn top(target: &Target, top: &Top, format: Format) -> Result<(), Error> {
    let mut session = Session::open(target).await?;
    let follow = !top.once && (format == Format::Json || view::has_terminal());
    let mut replies = session.call(&Call::Top { window: top.window, follow });
    if let (true, Format::Text { colour }) = (follow, format) {
        return view::live(&session, replies, colour).await;
    }
    let (mut out, mut snapshots) = (Printer::new(format), BTreeMap::new());
    while let Some((server, reply)) = replies.next().await? {
        match reply {
            Reply::Snapshot(snapshot) => _ = snapshots.insert(server, *snapshot),
            _ if follow => _ = snapshots.remove(&server),
            _ => continue,
        }
        // One server sets the pace.
        if replies.has_all_servers() && (!follow || snapshots.keys().next() == Some(&server)) {
            let scope = Scope { pods: &session.names(), clients: &session.pod_addresses, rows: top.rows };
            out.print(&Report::new(snapshots.values(), &scope), view::snapshot)?;
            out.flush()?;
        }
    }
    Ok(())
}

pub async fn tail(target: &Target, mut filter: Filter, format: Format) -> Result<(), Error> {
    let mut session = Session::open(target).await?;
    filter.clients.extend(session.pod_addresses.iter().copied().map(ipnet::IpNet::from));
    if session.pod_shares_addresses {
        note("The pod is on the host's network, so the queries of the node and of all such pods are shown.");
    }
    let (mut replies, mut out) = (session.call(&Call::Tail(filter)), Printer::new(format));
    let mut client_width = 0;
    while let Some((_, reply)) = replies.next().await? {
        match reply {
            Reply::Watching if replies.has_all_servers() => note("Watching queries. Ctrl-C ends it."),
            Reply::Lost(count) => note(&format!("{count} queries were answered but not shown: they came too fast.")),
            Reply::Query(mut query) => {
                query.pod = session.names().get(&query.client).cloned();
                out.print(&query, |query| vec![view::query(query, &mut client_width)])?;
            }
            _ => {}
        }
        if replies.is_caught_up() {
            out.flush()?;
        }
    }
    Ok(())
}

/// With `only_corefile`, prints the text that is being served, which may differ from the file by now.
pub async fn status(target: &Target, only_corefile: bool, format: Format) -> Result<(), Error> {
    let mut session = Session::open(target).await?;
    let (mut replies, mut statuses) = (session.call(&Call::Status), Vec::new());
    while let Some((server, reply)) = replies.next().await? {
        if let Reply::Status(mut status) = reply {
            status.pod = session.pod_of(server);
            statuses.push(status);
        }
    }
    statuses.sort_by(|a, b| a.pod.cmp(&b.pod));
    let mut out = Printer::new(format);
    for status in &statuses {
        match only_corefile {
            true => view::write_corefile(&mut out.stream, status, statuses.len() > 1)?,
            false => out.print(&**status, view::status)?,
        }
    }
    Ok(out.flush()?)
}

pub async fn list_cache(target: &Target, name: &Name, format: Format) -> Result<(), Error> {
    let mut session = Session::open(target).await?;
    let (mut replies, mut out) = (session.call(&Call::List { name: name.to_string() }), Printer::new(format));
    let (mut run, mut is_empty) = (Vec::<Stored>::new(), true);
    loop {
        let reply = replies.next().await?;
        let is_last = reply.is_none();
        if let Some((_, Reply::Stored(stored))) = reply {
            run.push(stored);
            is_empty = false;
        }
        if is_last || run.len() == SORTED_RUN {
            run.sort_by(|a, b| a.name.rsplit('.').cmp(b.name.rsplit('.')).then_with(|| a.rtype.cmp(&b.rtype)));
            let width = run.iter().map(|stored| stored.name.len()).max().unwrap_or_default();
            run.drain(..).try_for_each(|stored| out.print(&stored, |stored| vec![view::stored(stored, width)]))?;
        }
        if is_last {
            break;
        }
    }
    if is_empty {
        note(&format!("Nothing is cached{}.", view::at_and_below(name)));
    }
    Ok(out.flush()?)
}

pub async fn flush_cache(target: &Target, name: &Name, format: Format) -> Result<(), Error> {
    let mut session = Session::open(target).await?;
    let (mut replies, mut flushed) = (session.call(&Call::Flush { name: name.to_string() }), 0);
    while let Some((_, reply)) = replies.next().await? {
        if let Reply::Flushed(count) = reply {
            flushed += count;
        }
    }
    let mut out = Printer::new(format);
    out.print(&serde_json::json!({"name": name.to_string(), "flushed": flushed}), |_| {
        vec![view::flushed(name, flushed)]
    })?;
    Ok(out.flush()?)
}

/// Makes a call for a command on a workstation, which runs this through `kubectl exec`, and prints the replies as they are.
pub async fn relay(control: Option<&Path>, call: &str) -> Result<(), Error> {
    let version = env!("CARGO_PKG_VERSION");
    let unknown =
        |error| Error::Failed(format!("version {version} does not know this call: {error}; use that version"));
    let call: Call = serde_json::from_str(call).map_err(unknown)?;
    let stream = local::call(control, &call).await?.into_std()?;
    stream.set_nonblocking(false)?;
    if call.is_endless() {
        let stream = stream.try_clone()?;
        std::thread::spawn(move || {
            // The input ends when the kubectl that started this has gone.
            let _ = io::copy(&mut io::stdin(), &mut io::sink());
            stream.shutdown(Shutdown::Both)
        });
    }
    // Standard output is flushed at each line's end.
    io::copy(&mut io::BufReader::new(&stream), &mut io::stdout() as &mut dyn Write)?;
    Ok(())
}

struct Printer {
    stream: BufWriter<io::Stdout>,
    format: Format,
}

impl Printer {
    fn new(format: Format) -> Printer {
        Printer { stream: BufWriter::new(io::stdout()), format }
    }

    /// One line of JSON, or the lines that `view` makes.
    fn print<T: Serialize>(&mut self, item: &T, view: impl FnOnce(&T) -> Vec<Line>) -> io::Result<()> {
        match self.format {
            Format::Text { colour } => {
                view(item).iter().try_for_each(|line| writeln!(self.stream, "{}", line.render(colour)))
            }
            Format::Json => {
                let mut line = Vec::new();
                write_line(&mut line, item);
                self.stream.write_all(&line)
            }
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.stream.flush()
    }
}

/// A word beside the output, on standard error.
fn note(text: &str) {
    let _ = writeln!(io::stderr(), "{}", Printable(text));
}
