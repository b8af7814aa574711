//! Runs the binary in a folder and on an address of its own.

use std::fs::{self, File};
use std::net::{Ipv4Addr, SocketAddr, TcpStream};
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

use super::{Asker, Client, Http, Message, eventually, own_address};

pub const DNS_PORT: u16 = 15_353;
const HTTP_PORT: u16 = 15_355;

/// A server block on the test's address, with metrics. In `lines`, `{$HTTP}` is the address for `health` and `ready`.
pub fn block(zone: &str, lines: &str) -> String {
    format!("{zone} {{\nbind {{$IP}}\nprometheus {{$HTTP}}\n{lines}\n}}\n")
}

/// A server that has not started. Its Corefile lies in its working folder, and `-dns.port` is set.
pub struct Launch {
    folder: TempDir,
    address: Ipv4Addr,
    arguments: Vec<String>,
    descriptors: Option<usize>,
    has_stuck_output: bool,
}

impl Launch {
    pub fn new(corefile: &str) -> Launch {
        let (folder, address) = (TempDir::new().unwrap(), own_address());
        let arguments = vec!["-dns.port".into(), DNS_PORT.to_string()];
        Launch { folder, address, arguments, descriptors: None, has_stuck_output: false }.file("Corefile", corefile)
    }

    pub fn file(self, name: &str, text: &str) -> Launch {
        fs::write(self.folder.path().join(name), text).unwrap();
        self
    }

    pub fn args(mut self, words: &str) -> Launch {
        self.arguments.extend(words.split_whitespace().map(str::to_owned));
        self
    }

    pub fn input(self, text: &str) -> Launch {
        self.file("input", text)
    }

    /// Makes it share the ports of `other`.
    pub fn beside(self, other: &Doorstep) -> Launch {
        Launch { address: other.dns.ip().to_string().parse().unwrap(), ..self }
    }

    pub fn descriptors(self, limit: usize) -> Launch {
        Launch { descriptors: Some(limit), ..self }
    }

    /// Makes standard output a pipe that nobody reads.
    pub fn stuck_output(self) -> Launch {
        Launch { has_stuck_output: true, ..self }
    }

    /// Where it will serve DNS.
    pub fn dns(&self) -> SocketAddr {
        (self.address, DNS_PORT).into()
    }

    /// Returns at once.
    pub fn spawn(self) -> Doorstep {
        let (dns, http) = (self.dns(), SocketAddr::from((self.address, HTTP_PORT)));
        let log = File::create(self.folder.path().join("log")).unwrap();
        let output = if self.has_stuck_output { Stdio::piped() } else { log.try_clone().unwrap().into() };
        let input = File::open(self.folder.path().join("input")).map_or(Stdio::null(), Stdio::from);
        let limit = self.descriptors.map(|limit| format!("ulimit -n {limit} && ")).unwrap_or_default();
        let mut command = Command::new("sh");
        command.args(["-c", &format!("{limit}exec \"$0\" \"$@\""), env!("CARGO_BIN_EXE_doorstep")]);
        command.env("IP", self.address.to_string()).env("HTTP", http.to_string()).env("DOORSTEP_MEMORY", "64Mi");
        command.env("DOORSTEP_CONTROL", self.folder.path());
        command.args(self.arguments).current_dir(&self.folder).stdin(input).stdout(output).stderr(log);
        Doorstep { dns, http, process: command.spawn().unwrap(), folder: self.folder }
    }

    /// Returns once it listens.
    #[track_caller]
    pub fn start(self) -> Doorstep {
        let mut server = self.spawn();
        eventually("the server listens", || {
            assert_eq!(server.process.try_wait().unwrap(), None, "the server has ended");
            TcpStream::connect(server.http).is_ok()
        });
        server
    }
}

pub struct Doorstep {
    pub dns: SocketAddr,
    pub http: SocketAddr,
    pub process: Child,
    folder: TempDir,
}

impl Doorstep {
    /// Serves `lines` in a block for the root zone.
    #[track_caller]
    pub fn serve(lines: &str) -> Doorstep {
        Launch::new(&block(".", lines)).start()
    }

    pub fn client(&self) -> Client {
        Client::new(self.dns)
    }

    #[track_caller]
    pub fn ask(&self, query: &Message) -> Message {
        self.client().ask(query)
    }

    pub fn get(&self, path: &str) -> (u16, String) {
        Http::connect(self.http).get(path)
    }

    /// The sum of a metric's series. Words after its name choose among them: `some_total reason="budget"`.
    pub fn metric(&self, selector: &str) -> f64 {
        let words: Vec<_> = selector.split(' ').collect();
        let is_chosen = |line: &&str| {
            line.split(['{', ' ']).next() == Some(words[0]) && words.iter().all(|word| line.contains(word))
        };
        let value = |line: &str| line.rsplit(' ').next().unwrap().parse::<f64>().unwrap();
        self.get("/metrics").1.lines().filter(is_chosen).map(value).sum()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Replaces a file in one step, as kubelet does.
    pub fn write(&self, name: &str, text: &str) {
        fs::write(self.path("next"), text).unwrap();
        fs::rename(self.path("next"), self.path(name)).unwrap();
    }

    /// Standard output and standard error so far.
    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.path("log")).unwrap()).into_owned()
    }

    #[track_caller]
    pub fn await_log(&self, text: &str) {
        eventually(&format!("the log says `{text}`"), || self.log().contains(text));
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.process), signal).unwrap();
    }

    /// Replaces the Corefile, sends SIGUSR1, and returns once the log tells how that went.
    #[track_caller]
    pub fn reload(&self, corefile: &str) {
        let outcomes = || ["Reloading complete", "Reload failed"].map(|text| self.log().matches(text).count());
        let before = outcomes();
        self.write("Corefile", corefile);
        self.signal(Signal::USR1);
        eventually("the reload ends", || outcomes() != before);
    }

    #[track_caller]
    pub fn await_exit(&mut self) -> ExitStatus {
        eventually("the server ends", || self.process.try_wait().unwrap().is_some());
        self.process.wait().unwrap()
    }

    /// A figure of /proc/PID/status in bytes, such as `VmRSS` or its peak, `VmHWM`.
    pub fn memory(&self, field: &str) -> usize {
        let status = fs::read_to_string(format!("/proc/{}/status", self.process.id())).unwrap();
        let line = status.lines().find(|line| line.starts_with(field)).unwrap();
        line.split_whitespace().nth(1).unwrap().parse::<usize>().unwrap() << 10
    }

    pub fn descriptors(&self) -> usize {
        fs::read_dir(format!("/proc/{}/fd", self.process.id())).unwrap().count()
    }
}

impl Drop for Doorstep {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
        let log = self.log();
        if std::thread::panicking() {
            eprintln!("The server's log begins:\n{}", log.lines().take(40).collect::<Vec<_>>().join("\n"));
        } else {
            assert!(!log.contains("recovered from a fault"), "the server panicked:\n{log}");
        }
    }
}
