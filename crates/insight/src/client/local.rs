//! Finds and calls the server that runs beside the command.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use tokio::io::AsyncWriteExt;
use tokio::net::UnixStream;

use super::Error;
use crate::protocol::{Call, write_line};
use crate::socket;

/// Gives the stream on which the replies will come.
pub async fn call(control: Option<&Path>, call: &Call) -> Result<UnixStream, Error> {
    let place = control.unwrap_or(Path::new(socket::DEFAULT_PLACE));
    let path = if place.is_dir() { only_server(place)? } else { place.to_owned() };
    let mut line = Vec::new();
    write_line(&mut line, call);
    let called = async {
        let mut stream = UnixStream::from_std(socket::connect(&path)?)?;
        if !socket::may_call(rustix::process::geteuid().as_raw(), stream.peer_cred()?.uid()) {
            return Err(io::Error::from(ErrorKind::PermissionDenied));
        }
        stream.write_all(&line).await.map(|()| stream)
    };
    called.await.map_err(|error| {
        let remedy = match error.kind() {
            ErrorKind::PermissionDenied => "run this as the server's user, or as root",
            _ => "give --control the path that a running server has as -control",
        };
        Error::Failed(format!("cannot call the server at `{}`: {error}; {remedy}", path.display()))
    })
}

fn only_server(folder: &Path) -> Result<PathBuf, Error> {
    let is_live =
        |path: &PathBuf| socket::connect(path).err().is_none_or(|error| error.kind() == ErrorKind::WouldBlock);
    let mut live: Vec<_> = socket::candidates(folder).filter(is_live).collect();
    if live.len() > 1 {
        live.sort();
        let choices: Vec<_> = live.iter().map(|path| format!("--control {}", path.display())).collect();
        let choices = choices.join(" or ");
        return Err(Error::Failed(format!("several servers run here, each named by its process id; choose {choices}")));
    }
    live.pop().ok_or_else(|| {
        Error::Failed(format!(
            "no server of this user has a socket in {}; from a workstation add --node NODE or --pod NAMESPACE/NAME, \
             for a systemd service use sudo, and for a server that was started with -control PATH add --control PATH",
            folder.display()
        ))
    })
}
