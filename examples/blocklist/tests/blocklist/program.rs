//! The built program: it serves the directive, and its commands know it.

use std::fs;
use std::io::{Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpStream, UdpSocket};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use doorstep::plugin::wire::{Answer, Query, Question, Rcode, Rtype};
use tempfile::TempDir;

const PATIENCE: Duration = Duration::from_secs(60);
const COREFILE: &str = ". {\n    blocklist ads.txt {\n        allow ok.ads.test\n    }\n    whoami\n}\n";

fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    folder
}

/// A plain `cargo test` has built the example, but one that names tests or targets has not.
/// For a crate with a binary of its own, this is just `env!("CARGO_BIN_EXE_name")`.
static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| {
    let path = std::env::current_exe().unwrap().parent().unwrap().with_file_name("examples/blocklist");
    let modified = |file: &Path| file.metadata().and_then(|file| file.modified()).ok();
    let is_older = |source: &str| modified(source.as_ref()).is_some_and(|time| Some(time) <= modified(&path));
    if fs::read_to_string(path.with_extension("d")).is_ok_and(|rule| rule.split_whitespace().skip(1).all(is_older)) {
        return path;
    }
    // What Cargo tells a test about its package would make build scripts, and all that depends on them, run again.
    let is_about_package = |name: &str| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_");
    let variables = std::env::vars_os().filter(|(name, _)| !name.to_str().is_some_and(is_about_package));
    let built =
        Command::new(env!("CARGO")).args(["build", "--example", "blocklist"]).env_clear().envs(variables).status();
    assert!(built.unwrap().success());
    Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("debug/examples/blocklist")
});

fn program(folder: &TempDir) -> Command {
    let mut command = Command::new(&*PROGRAM);
    command.current_dir(folder);
    command
}

/// Whether the command passed, and all that it printed.
fn run(folder: &TempDir, arguments: &str) -> (bool, String) {
    let output = program(folder).args(arguments.split(' ')).output().unwrap();
    (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[track_caller]
fn assert_prints((passed, text): (bool, String), must_pass: bool, part: &str) {
    assert!(passed == must_pass && text.contains(part), "expected `{part}` in:\n{text}");
}

struct Server {
    process: Child,
    dns: SocketAddr,
    http: SocketAddr,
}

impl Server {
    /// Listens on a loopback address that no other process picks.
    fn start(folder: &TempDir) -> Server {
        let address = Ipv4Addr::from_bits(127 << 24 | 1 << 23 | std::process::id());
        let (dns, http) = (SocketAddr::from((address, 15_453)), SocketAddr::from((address, 15_454)));
        let lines = format!("bind {address}\nprometheus {http}\nwhoami");
        fs::write(folder.path().join("Corefile"), COREFILE.replace("whoami", &lines)).unwrap();
        let process = program(folder).args(["-dns.port", &dns.port().to_string()]).stdout(Stdio::null()).spawn();
        Server { process: process.unwrap(), dns, http }
    }

    fn rcode(&self, name: &str) -> Option<Rcode> {
        let (socket, mut query, mut reply) = (UdpSocket::bind("127.0.0.1:0").unwrap(), Vec::new(), [0; 512]);
        Query::new(Question::new(name.parse().unwrap(), Rtype::A)).write(1, 512, &mut query);
        socket.set_read_timeout(Some(PATIENCE)).unwrap();
        socket.connect(self.dns).unwrap();
        let length = socket.send(&query).and_then(|_| socket.recv(&mut reply)).ok()?;
        Some(Answer::parse(&reply[..length]).unwrap().rcode())
    }

    #[track_caller]
    fn wait_until_blocked(&self, name: &str) {
        let deadline = Instant::now() + PATIENCE;
        while self.rcode(name) != Some(Rcode::NXDOMAIN) {
            assert!(Instant::now() < deadline, "{name} is not blocked");
            std::thread::sleep(Duration::from_millis(50));
        }
    }

    fn metric(&self, name: &str) -> Option<String> {
        let (mut stream, mut page) = (TcpStream::connect(self.http).unwrap(), String::new());
        stream.write_all(b"GET /metrics HTTP/1.0\r\n\r\n").unwrap();
        stream.read_to_string(&mut page).unwrap();
        Some(page.lines().find(|line| line.starts_with(name))?.rsplit(' ').next()?.to_owned())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

#[test]
fn it_blocks_over_dns_counts_and_follows_its_file() {
    let folder = folder(&[("ads.txt", "0.0.0.0 ads.test\n"), ("next", "new.test\nother.test\n")]);
    let server = Server::start(&folder);
    server.wait_until_blocked("www.ads.test");
    assert_eq!(server.rcode("ok.ads.test"), Some(Rcode::NOERROR));
    assert_eq!(server.rcode("new.test"), Some(Rcode::NOERROR));

    fs::rename(folder.path().join("next"), folder.path().join("ads.txt")).unwrap();
    server.wait_until_blocked("new.test");
    assert_eq!(server.rcode("www.ads.test"), Some(Rcode::NOERROR));
    assert_eq!(server.metric("doorstep_blocklist_blocked_total").as_deref(), Some("2"));
    assert_eq!(server.metric("doorstep_blocklist_entries").as_deref(), Some("2"));
}

#[test]
fn check_knows_the_directive_and_needs_no_list() {
    let folder = folder(&[("Corefile", COREFILE), ("wrong", &COREFILE.replace("allow", "alow"))]);
    assert_prints(run(&folder, "check --strict Corefile"), true, "0 errors");
    assert_prints(run(&folder, "check wrong"), false, "did you mean `allow`?");
    assert_prints(run(&folder, "check --target coredns Corefile"), false, "has no `blocklist`");
}

#[test]
fn explain_names_the_entry_that_decides() {
    let folder = folder(&[("Corefile", COREFILE), ("ads.txt", "# ads\nads.test\n")]);
    let explain = |name| run(&folder, &format!("explain {name} --conf Corefile"));
    assert_prints(explain("www.ads.test"), true, "blocks www.ads.test., since `ads.txt:2` lists ads.test.");
    assert_prints(explain("www.ads.test"), true, "Answered by `blocklist` at Corefile:2: NXDOMAIN");
    assert_prints(explain("ok.ads.test"), true, "through, since this line lists ok.ads.test. as allowed");
}

#[test]
fn explain_names_the_first_of_several_lists_that_has_the_domain() {
    let corefile = ". {\n blocklist a b c {\n block four.test one.test\n }\n whoami\n}\n";
    let lists = [("a", "one.test\ntwo.test"), ("b", "two.test"), ("c", "one.test\nthree.test")];
    let folder = folder(&[&lists[..], &[("Corefile", corefile)]].concat());
    for (name, list) in [("one", "`a:1`"), ("two", "`a:2`"), ("three", "`c:2`"), ("four", "this line")] {
        assert_prints(
            run(&folder, &format!("explain {name}.test -conf Corefile")),
            true,
            &format!("since {list} lists"),
        );
    }
}

#[test]
fn render_gives_the_directive_to_this_image_only() {
    let hosts = "[kube_control_plane]\nnode1\n[kube_node]\nnode1\n";
    let hook = "coredns_additional_configs: |\n  blocklist /lists/ads.txt {\n    answer refused\n  }\n";
    let folder = folder(&[("hosts.ini", hosts), ("hook.yml", hook), ("wrong.yml", &hook.replace("refused", "no"))]);
    let render = |more| run(&folder, &format!("render -i hosts.ini {more}"));
    assert_prints(render("-e @hook.yml"), false, "has no `blocklist`");
    assert_prints(render("-e @wrong.yml -e doorstep_cluster_image=example.test/dns:1"), false, "wrong.yml:3");

    let (passed, objects) = render("-e @hook.yml -e doorstep_cluster_image=example.test/dns:1");
    assert!(passed && objects.contains("example.test/dns:1"), "{objects}");
    // The ConfigMap's other Corefile is for stock pods, during a rollout.
    assert_eq!(objects.lines().filter(|line| line.trim() == "blocklist /lists/ads.txt {").count(), 1, "{objects}");
}
