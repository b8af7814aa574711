//! Does what a reader of a page does, in an empty folder: saves its files, types its commands, and looks at the output.

use std::io::Write;
use std::os::unix::net::UnixDatagram;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs};

use regex::Regex;
use tempfile::TempDir;

use crate::page::{Page, Step};

const LOOPBACK: &str = "127.0.0.1";
const PATIENCE: Duration = Duration::from_secs(60);

/// Stops at the first step that goes otherwise than the page says.
pub fn play(page: &Page) -> Result<(), String> {
    let mut session = Session::new();
    for fence in &page.fences {
        if let Some(name) = fence.file_name() {
            session.save(name, &fence.text);
        }
        let steps = if fence.is_run() { fence.steps() } else { Vec::new() };
        for (index, step) in steps.iter().enumerate() {
            let place = format!("{}:{}", page.path.display(), step.line);
            if step.command.starts_with("dig ") && Command::new("dig").arg("-v").output().is_err() {
                // Unlike `eprintln!`, this shows when the test passes.
                let _ = writeln!(std::io::stderr(), "{place}: the rest of this page is skipped, for want of `dig`");
                return Ok(());
            }
            let shows_status = steps.get(index + 1).is_some_and(|next| next.command == "echo $?");
            session.take(step, shows_status).map_err(|fault| format!("{place}: {}\n{fault}", step.command))?;
        }
    }
    Ok(())
}

struct Session {
    /// Holds the reader's folder, and beside it the servers' sockets and logs.
    root: TempDir,
    /// Stands in for [`LOOPBACK`].
    address: String,
    servers: Vec<Child>,
    last_status: i32,
}

impl Session {
    fn new() -> Session {
        let root = TempDir::new().unwrap();
        fs::create_dir(root.path().join("reader")).unwrap();
        let address = format!("127.{}.{}.1", rand::random_range(2..255), rand::random::<u8>());
        Session { root, address, servers: Vec::new(), last_status: 0 }
    }

    fn save(&self, name: &str, text: &str) {
        let path = self.root.path().join("reader").join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text.replace(LOOPBACK, &self.address)).unwrap();
    }

    fn take(&mut self, step: &Step, shows_status: bool) -> Result<(), String> {
        if let Some(command) = step.command.strip_suffix(" &") {
            return self.start(command, step.output.as_deref().unwrap_or("..."));
        }
        let output = self.shell(&format!("(exit {}); {}", self.last_status, step.command)).output().unwrap();
        self.last_status = output.status.code().unwrap_or(-1);
        let printed = self.as_on_the_page(&output.stdout);
        let shown = step.output.as_deref().unwrap_or("...");
        if !output.status.success() && !shows_status && !shown.lines().any(|line| line.starts_with("error")) {
            return Err(format!("It failed with {}:\n{printed}", output.status));
        }
        compare(shown, &printed)
    }

    /// Waits for the server's word that it is ready, as systemd does, and then for the lines that the page shows.
    fn start(&mut self, command: &str, shown: &str) -> Result<(), String> {
        let file = |kind| self.root.path().join(format!("{kind}-{}", self.servers.len()));
        let (log, notices) = (file("log"), file("notices"));
        let manager = UnixDatagram::bind(&notices).unwrap();
        manager.set_read_timeout(Some(Duration::from_millis(20))).unwrap();
        let mut shell = self.shell(&format!("exec {command}"));
        self.servers.push(shell.env("NOTIFY_SOCKET", notices).stdout(fs::File::create(&log).unwrap()).spawn().unwrap());
        let (deadline, mut is_ready) = (Instant::now() + PATIENCE, false);
        loop {
            is_ready |= manager.recv(&mut [0; 64]).is_ok();
            let has_ended = self.servers.last_mut().unwrap().try_wait().unwrap().is_some();
            let printed = self.as_on_the_page(&fs::read(&log).unwrap());
            let outcome =
                if is_ready { compare(shown, &printed) } else { Err(format!("It did not start:\n{printed}")) };
            if outcome.is_ok() || has_ended || Instant::now() > deadline {
                return outcome;
            }
        }
    }

    fn shell(&self, command: &str) -> Command {
        let binaries = Path::new(env!("CARGO_BIN_EXE_doorstep")).parent().unwrap();
        let mut shell = Command::new("bash");
        shell.args(["-o", "pipefail", "-c", &format!("exec 2>&1; {}", command.replace(LOOPBACK, &self.address))]);
        shell.env_clear().env("PATH", format!("{}:{}", binaries.display(), env::var("PATH").unwrap()));
        shell.env("DOORSTEP_CONTROL", self.root.path()).env("HOME", self.root.path());
        shell.current_dir(self.root.path().join("reader")).stdin(Stdio::null());
        shell
    }

    fn as_on_the_page(&self, output: &[u8]) -> String {
        String::from_utf8_lossy(output).replace(&self.address, LOOPBACK)
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        for server in &mut self.servers {
            let _ = server.kill().and_then(|()| server.wait());
        }
    }
}

/// Spaces at the end of a line, and empty lines at the end of the text, do not count.
fn compare(shown: &str, printed: &str) -> Result<(), String> {
    let pattern = |line: &str| match line.trim() {
        "..." => "(?:.*\n)*".to_owned(),
        _ => regex::escape(line.trim_end()).replace(r"\.\.\.", ".*") + "\n",
    };
    let pattern = Regex::new(&format!("^{}$", String::from_iter(shown.trim_end().lines().map(pattern)))).unwrap();
    let printed: String = printed.trim_end().lines().flat_map(|line| [line.trim_end(), "\n"]).collect();
    if pattern.is_match(&printed) { Ok(()) } else { Err(format!("The page shows:\n{shown}It printed:\n{printed}")) }
}

#[test]
fn an_example_that_goes_otherwise_is_found() {
    let holds = |fence: &str| {
        let text = format!("```text\n# a/b\none two\nthree\n```\n\n```{fence}\n```");
        play(&Page::parse("page.md".as_ref(), &text)).is_ok()
    };
    assert!(holds("console\n$ cat a/b\n...\none ...\nthree"));
    assert!(holds("console\n$ false\n$ echo $?\n1"));
    assert!(holds("console\n$ doorstep check none\nerror: cannot read none: ..."));
    for wrong in ["console\n$ cat a/b\n...\none ...", "console\n$ cat a/b", "console\n$ false", "sh run\nfalse | cat"] {
        assert!(!holds(wrong), "{wrong}");
    }
    assert!(!holds("sh run\ndoorstep -conf none &"));
}
