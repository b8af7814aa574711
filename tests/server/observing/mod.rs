//! `top`, `tail`, `status` and `cache` against a running server.

mod cache;
mod remote;
mod socket;
mod tail;
mod top;

use std::io::{BufRead, BufReader, Lines};
use std::process::{Child, ChildStderr, ChildStdout, Command, Stdio};

use serde_json::Value;

use crate::support::*;

/// With its control socket in its folder.
fn serve(lines: &str) -> Doorstep {
    start(&block(".", lines))
}

fn start(corefile: &str) -> Doorstep {
    let server = Launch::new(corefile).args("-control control").start();
    server.await_log("Doorstep-");
    server
}

fn command(words: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_doorstep"));
    command.args(words.split(' ')).env_remove("DOORSTEP_CONTROL").stdin(Stdio::null());
    command
}

fn at(server: &Doorstep, words: &str) -> Command {
    let mut command = command(words);
    command.arg("--control").arg(server.path("control"));
    command
}

trait CommandExt {
    /// Standard output, if it succeeds.
    fn text(&mut self) -> String;
    fn json(&mut self) -> Value;
    /// Standard error, if it fails.
    fn error(&mut self) -> String;
    /// Returns once the server is watching.
    fn watch(&mut self) -> Tail;
}

impl CommandExt for Command {
    #[track_caller]
    fn text(&mut self) -> String {
        let output = self.output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    #[track_caller]
    fn json(&mut self) -> Value {
        serde_json::from_str(&self.arg("--json").text()).unwrap()
    }

    #[track_caller]
    fn error(&mut self) -> String {
        let output = self.output().unwrap();
        assert!(matches!(output.status.code(), Some(1 | 2)) && output.stdout.is_empty(), "{output:?}");
        String::from_utf8(output.stderr).unwrap()
    }

    #[track_caller]
    fn watch(&mut self) -> Tail {
        let mut process = self.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let lines = Some(BufReader::new(process.stdout.take().unwrap()).lines());
        let mut tail = Tail { lines, notes: BufReader::new(process.stderr.take().unwrap()).lines(), process };
        assert_eq!(tail.note(), "Watching queries. Ctrl-C ends it.");
        tail
    }
}

struct Tail {
    process: Child,
    lines: Option<Lines<BufReader<ChildStdout>>>,
    notes: Lines<BufReader<ChildStderr>>,
}

impl Tail {
    fn line(&mut self) -> String {
        self.lines.as_mut().unwrap().next().unwrap().unwrap()
    }

    fn json(&mut self) -> Value {
        serde_json::from_str(&self.line()).unwrap()
    }

    fn note(&mut self) -> String {
        self.notes.next().unwrap().unwrap()
    }
}

impl Drop for Tail {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

/// Some fields of each object in a list, with spaces between.
fn columns(list: &Value, fields: &str) -> Vec<String> {
    list.as_array().unwrap().iter().map(|item| pick(item, fields)).collect()
}

fn pick(item: &Value, fields: &str) -> String {
    let text = |field| item[field].as_str().map_or_else(|| item[field].to_string(), str::to_owned);
    fields.split(' ').map(text).collect::<Vec<_>>().join(" ")
}

#[test]
fn status_tells_what_is_served_and_why_the_last_reload_failed() {
    let upstream = Upstream::healthy();
    let corefile = block(".", &format!("cache\n{}", upstream.forward("")));
    let server = start(&corefile);
    (0..4).for_each(|_| drop(server.ask(&a("www.test"))));
    let status = at(&server, "status").json();
    let expected = format!("{} {} 4 0.75 null", env!("CARGO_PKG_VERSION"), server.process.id());
    assert_eq!(pick(&status, "version pid queries hit_ratio last_reload"), expected);
    assert_eq!(pick(&status["blocks"][0]["cache"], "successes denials"), "1 0");
    assert_eq!(columns(&status["blocks"][0]["upstreams"], "address health"), [format!("{} up", upstream.address)]);

    server.reload(&block(".", "cach"));
    let page = at(&server, "status").text();
    assert!(page.contains("Last reload   failed") && page.contains("Corefile:4") && page.contains("`cach`"), "{page}");
    assert_eq!(at(&server, "status --corefile").text(), corefile);
    server.reload(&block(".", "whoami"));
    let status = at(&server, "status").json();
    assert!(status["last_reload"]["error"].is_null() && status["last_reload"]["seconds_ago"].is_u64(), "{status}");
    assert_eq!(pick(&status["blocks"][0], "cache upstreams"), "null []");
}

#[test]
fn bad_arguments_are_refused_with_a_remedy() {
    for (words, remedy) in [
        ("top --window 5m", "last 60s"),
        ("tail --client web-1", "--pod"),
        ("tail --rcode NXDOMAN", "NXDOMAIN"),
        ("tail -rcode NODATA", "write NOERROR"),
        ("tail --slower-than 100", "100ms"),
        ("cache flush a..b", "label is empty"),
        ("cache flush *.example.org", "write `example.org`"),
        ("status --node=--kubeconfig=x", "no name in Kubernetes"),
        ("status --control /nonexistent", "a running server"),
    ] {
        let error = command(words).error();
        assert!(error.contains(remedy), "{words}: {error}");
    }
}

#[test]
fn completions_and_the_manual_know_every_command() {
    for reader in ["bash", "zsh", "fish", "man"] {
        let text = command(&format!("completions {reader}")).text().replace(r"\-", "-");
        assert!(["slower-than", "flush", "dns.port"].iter().all(|word| text.contains(word)), "{reader}");
    }
}
