//! The file that shows that this process serves.

use std::fs;
use std::path::Path;

/// Removes its file when dropped, unless a successor has written it since.
pub struct PidFile<'a>(&'a Path);

impl PidFile<'_> {
    /// A container that starts again has the id of the one that was killed, and must not seem to serve already.
    pub fn new(path: &Path) -> PidFile<'_> {
        let file = PidFile(path);
        file.remove_if_ours();
        file
    }

    /// A failure is no reason to stop: by now this process may be the only one that answers.
    pub fn write(&self) {
        if let Err(error) = fs::write(self.0, content()) {
            log::error!("Cannot write the pidfile `{}`: {error}", self.0.display());
        }
    }

    fn remove_if_ours(&self) {
        if fs::read_to_string(self.0).is_ok_and(|text| text == content()) {
            let _ = fs::remove_file(self.0);
        }
    }
}

impl Drop for PidFile<'_> {
    fn drop(&mut self) {
        self.remove_if_ours();
    }
}

fn content() -> String {
    format!("{}\n", std::process::id())
}
