use doorstep_wire::{Rcode, Record, Section};

use crate::testing::{Fixture, asked, load, refusal, upstream};

fn serve(exists: &'static str, fails: &'static str) -> Fixture {
    serve_with("", exists, fails)
}

/// Only `exists` has an address, and `fails` gets SERVFAIL.
fn serve_with(lines: &str, exists: &'static str, fails: &'static str) -> Fixture {
    upstream(move |request, answer| match request.name().to_string() {
        name if name == exists => {
            answer.push(Section::Answer, &Record::address(request.name().clone(), 20, [192, 0, 2, 1].into()));
        }
        name if name == fails => answer.set_rcode(Rcode::SERVFAIL),
        _ => answer.set_rcode(Rcode::NXDOMAIN),
    });
    let resolv_conf =
        "\u{feff}domain old.example\r\nsearch\tA.example b.example. # c.example\r\nnameserver 192.0.2.53\r\n";
    Fixture::with_files(&format!(". {{\nautopath /search\n{lines}\nmock\n}}"), &[("/search", resolv_conf)])
}

#[test]
fn the_first_name_that_exists_is_given_behind_an_alias() {
    let reply = serve("db.", "").ask("db.a.example A");
    assert_eq!(asked(), ["db.a.example. A", "db.b.example. A", "db. A"]);
    assert_eq!(reply.answer, ["db.a.example. 20 IN CNAME db.", "db. 20 IN A 192.0.2.1"]);
}

#[test]
fn a_first_guess_that_exists_needs_no_alias() {
    assert_eq!(serve("db.a.example.", "").ask("db.a.example A").answer, ["db.a.example. 20 IN A 192.0.2.1"]);
    assert_eq!(asked().len(), 1);
}

#[test]
fn only_a_first_guess_starts_a_walk() {
    let server = serve("db.", "");
    assert_eq!([server.ask("db.b.example A").rcode, server.ask("a.example A").rcode], ["NXDOMAIN"; 2]);
    assert_eq!(asked().len(), 2);
}

#[test]
fn a_failed_guess_is_not_passed_over() {
    assert_eq!(serve("db.", "db.b.example.").ask("db.a.example A").rcode, "NXDOMAIN");
    assert_eq!(asked(), ["db.a.example. A", "db.b.example. A"]);
}

#[test]
fn a_guess_that_hosts_does_not_list_is_passed_over() {
    for zone in ["a.example", "b.example"] {
        let reply = serve_with(&format!("cache\nhosts none {zone}"), "db.", "").ask("db.a.example A");
        assert_eq!(reply.answer, ["db.a.example. 20 IN CNAME db.", "db. 20 IN A 192.0.2.1"], "{zone}");
    }
}

#[test]
fn it_warns_unless_pods_are_watched() {
    for (kubernetes, warnings) in
        [("", 1), ("kubernetes {\npods insecure\n}", 1), ("kubernetes {\npods verified\n}", 0)]
    {
        let loaded = load(&format!(". {{\nautopath @kubernetes\n{kubernetes}\n}}"), &[]);
        assert_eq!((loaded.has_errors(), loaded.diagnostics.len()), (false, warnings));
    }
}

#[test]
fn a_source_that_gives_no_path_is_refused() {
    assert_eq!(refusal("autopath").0, "autopath");
    assert_eq!(refusal("autopath @erratic").0, "@erratic");
    assert_eq!(refusal("autopath /missing").0, "/missing");
}
