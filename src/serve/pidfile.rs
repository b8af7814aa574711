//! The file that shows that this process serves.

use std::fs;
use std::path::Path;

use doorstep_server::logging::Printable;

/// Removes its file when dropped, unless a successor has written it since.
pub struct PidFile<'a>(&'a Path);

impl PidFile<'_> {
    /// A container that starts again has the id of the one that was killed, and must not seem to serve already.
    pub fn new(path: &Path) -> PidFile<'_> {
        let file = PidFile(path);
        file.remove_if_ours();
        file
    }

    pub fn write(&self) -> Result<(), String> {
        fs::write(self.0, content())
            .map_err(|error| format!("error: cannot write the pidfile `{}`: {error}", Printable(self.0.display())))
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
