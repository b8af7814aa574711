//! Where the control socket lives, and who may use it.
//!
//! `/dev/shm` is writable in every pod and private to it, even under a read-only root or on the host's network. Outside a
//! pod all users share it, so each server takes a name that nobody can guess, and both ends check who the other is.

use std::fs::{self, Permissions};
use std::io::{self, ErrorKind};
use std::os::fd::OwnedFd;
use std::os::unix::fs::{FileTypeExt, MetadataExt, PermissionsExt};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustix::process::geteuid;
use socket2::{Domain, SockAddr, Socket, Type};
use tokio::net::UnixListener;

pub const DEFAULT_PLACE: &str = "/dev/shm";
const PREFIX: &str = "doorstep-";
/// A younger socket that refuses calls may belong to a server that is about to listen.
const ABANDONED_AFTER: Duration = Duration::from_secs(10);

/// Removes its file when dropped, unless another has taken the name.
pub struct Listening {
    pub listener: UnixListener,
    path: PathBuf,
    inode: u64,
}

impl Listening {
    /// `place` is the socket's path, or a folder in which it takes a new name.
    pub fn open(place: &Path) -> io::Result<Listening> {
        if !place.is_dir() {
            return Listening::at(place);
        }
        candidates(place).filter(|path| seems_abandoned(path) == Some(true)).for_each(|path| remove_if_dead(&path));
        Listening::at(&place.join(format!("{PREFIX}{}-{:08x}.sock", std::process::id(), rand::random::<u32>())))
    }

    fn at(path: &Path) -> io::Result<Listening> {
        remove_if_dead(path);
        let socket = new_socket()?;
        socket.bind(&SockAddr::unix(path)?)?;
        // Nobody can connect before `listen`.
        fs::set_permissions(path, Permissions::from_mode(0o600))?;
        socket.listen(64)?;
        let listener = UnixListener::from_std(OwnedFd::from(socket).into())?;
        Ok(Listening { listener, path: path.to_owned(), inode: path.metadata()?.ino() })
    }
}

impl Drop for Listening {
    fn drop(&mut self) {
        if self.path.metadata().is_ok_and(|file| file.ino() == self.inode) {
            let _ = fs::remove_file(&self.path);
        }
    }
}

fn new_socket() -> io::Result<Socket> {
    Socket::new(Domain::UNIX, Type::STREAM.nonblocking(), None)
}

/// Never waits, even for a server that takes no calls. The stream does not block either.
pub fn connect(path: &Path) -> io::Result<UnixStream> {
    let socket = new_socket()?;
    socket.connect(&SockAddr::unix(path)?)?;
    Ok(OwnedFd::from(socket).into())
}

/// The sockets in `folder` that this user may call: its own, or anybody's for root.
pub fn candidates(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let is_usable = |file: fs::Metadata| file.file_type().is_socket() && may_call(geteuid().as_raw(), file.uid());
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries
        .filter(move |entry| {
            entry.file_name().to_string_lossy().starts_with(PREFIX) && entry.metadata().is_ok_and(is_usable)
        })
        .map(|entry| entry.path())
}

pub fn may_call(caller: u32, server: u32) -> bool {
    caller == server || caller == 0
}

/// Whether a killed server may have left it. In a container, each start has the same process id.
fn seems_abandoned(path: &Path) -> Option<bool> {
    let (pid, _) = path.file_name()?.to_str()?.strip_prefix(PREFIX)?.split_once('-')?;
    let has_process = pid != std::process::id().to_string() && Path::new("/proc").join(pid).exists();
    Some(!has_process && path.metadata().ok()?.modified().ok()?.elapsed().ok()? > ABANDONED_AFTER)
}

fn remove_if_dead(path: &Path) {
    let is_socket = path.symlink_metadata().is_ok_and(|file| file.file_type().is_socket());
    if is_socket && connect(path).is_err_and(|error| error.kind() == ErrorKind::ConnectionRefused) {
        let _ = fs::remove_file(path);
    }
}
