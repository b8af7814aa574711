use std::fs;
use std::io::{Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;

use rustix::process::Signal;
use tempfile::TempDir;

use super::*;

fn sockets(folder: &TempDir) -> Vec<PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn servers_that_share_a_folder_get_a_private_socket_each_and_the_living_one_is_found() {
    let folder = TempDir::new().unwrap();
    let launch = || Launch::new(&block(".", "whoami")).args(&format!("-control {}", folder.path().display())).start();
    let [mut first, mut second] = [launch(), launch()];
    [&first, &second].iter().for_each(|server| server.await_log("Doorstep-"));
    let status = || {
        let mut status = command("status");
        status.env("DOORSTEP_CONTROL", folder.path());
        status
    };
    let (choices, paths) = (status().error(), sockets(&folder));
    assert_eq!(paths.len(), 2);
    for path in paths {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
        assert!(choices.contains(&format!("--control {}", path.display())), "{choices}");
    }
    first.signal(Signal::KILL);
    first.await_exit();
    assert_eq!(status().json()["pid"], second.process.id());
    second.signal(Signal::TERM);
    assert!(second.await_exit().success() && status().error().contains("no server"));

    // The next server clears away what the killed one left, once that is old.
    let [left] = &sockets(&folder)[..] else { panic!("{:?}", sockets(&folder)) };
    assert!(Command::new("touch").args(["-t", "200001010000"]).arg(left).status().unwrap().success());
    launch().await_log("Doorstep-");
    assert!(!left.exists());
}

#[test]
fn a_server_without_a_socket_still_serves_and_harms_no_file() {
    for (path, warns) in [("missing/control", true), ("Corefile", true), ("off", false)] {
        let server = Launch::new(&block(".", "whoami")).args(&format!("-control {path}")).start();
        server.await_log("Doorstep-");
        assert_eq!(server.ask(&a("www.test")).rcode(), ResponseCode::NoError);
        assert_eq!(server.log().contains("no control socket"), warns);
        assert!(server.path("Corefile").is_file() && !server.path("off").exists());
    }
}

#[test]
fn a_path_stays_with_a_living_server_and_passes_on_when_that_is_killed() {
    let mut first = serve("whoami");
    let second =
        Launch::new(&block(".", "whoami")).args(&format!("-control {}", first.path("control").display())).start();
    second.await_log("no control socket");
    assert_eq!(at(&first, "status").json()["pid"], first.process.id());
    first.signal(Signal::KILL);
    first.await_exit();
    eventually("the second has the path", || UnixStream::connect(first.path("control")).is_ok());
    assert_eq!(at(&first, "status").json()["pid"], second.process.id());
}

#[test]
fn bad_calls_and_too_many_watchers_are_refused_and_lock_nobody_out() {
    let server = serve("whoami");
    for call in [&b"GET / HTTP/1.1\n"[..], b"{\"flush\":{\"name\":\"a..b\"}}\n", &[b'['; 16 << 10]] {
        let (mut stream, mut reply) = (UnixStream::connect(server.path("control")).unwrap(), String::new());
        stream.write_all(call).unwrap();
        stream.read_to_string(&mut reply).unwrap();
        assert!(reply.starts_with(r#"{"refused":"#), "{reply}");
    }
    let _watchers = [(); 8].map(|()| at(&server, "tail").watch());
    assert!(at(&server, "tail").error().contains("8 commands are connected"));
    assert_eq!(at(&server, "cache flush").json()["flushed"], 0);
}
