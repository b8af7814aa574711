//! Notices when a file that the Corefile names has changed.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// Follows links, so a ConfigMap's swap of its data folder shows as a new inode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Stamp {
    inode: u64,
    size: u64,
    changed: (i64, i64),
}

impl Stamp {
    pub fn of(path: &Path) -> Option<Stamp> {
        let file = path.metadata().ok()?;
        Some(Stamp { inode: file.ino(), size: file.size(), changed: (file.ctime(), file.ctime_nsec()) })
    }
}

#[derive(Clone, Debug)]
pub(crate) struct WatchedFile {
    pub path: PathBuf,
    pub interval: Duration,
    /// From just before it was read. `None` if it was missing.
    pub stamp: Option<Stamp>,
}

impl WatchedFile {
    /// Whether the file differs from when it was read, or last asked about.
    /// One that has gone is taken to be on its way back, so what it held is served meanwhile.
    pub fn take_change(&mut self) -> bool {
        let stamp = Stamp::of(&self.path);
        std::mem::replace(&mut self.stamp, stamp) != stamp && stamp.is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_goes_is_no_change_until_it_returns() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("hosts");
        std::fs::write(&path, "one").unwrap();
        let mut file = WatchedFile { stamp: Stamp::of(&path), path: path.clone(), interval: Duration::ZERO };
        assert!(!file.take_change());
        std::fs::remove_file(&path).unwrap();
        assert!(!file.take_change());
        std::fs::write(&path, "one").unwrap();
        assert!(file.take_change() && !file.take_change());
    }
}
