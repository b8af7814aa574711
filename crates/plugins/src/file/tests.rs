use doorstep_wire::{Answer, Record, Section};

use crate::testing::{Fixture, load, refusal, upstream};

const SOA: &str = "@ 60 SOA ns admin 1 2h 1h 2w 60\n";

const ZONE: &str = "\
$TTL 1m
@        SOA   ns admin 1 2h 1h 2w 60
         NS    ns
         MX    10 ns
         MX    20 ns
ns       A     192.0.2.53
         A     192.0.2.53
www      CNAME @
out      CNAME real.example.
wild     CNAME x.apps
gone     CNAME nothing
ring     CNAME ring
*.apps   A     192.0.2.2
a.b.apps A     192.0.2.3
old      DNAME apps
sub      NS    ns.sub
ns.sub   A     192.0.2.54
";

fn serve(lines: &str, zone: &str) -> Fixture {
    Fixture::with_files(&format!(". {{\n{lines}\n}}"), &[("db", zone)])
}

/// `RCODE | answer | authority | additional`, with each record as its owner and type.
fn outline(server: &Fixture, query: &str) -> String {
    let answer = Answer::parse(&server.ask(query).bytes).unwrap();
    let sections = Section::ALL.map(|section| {
        answer.section(section).map(|record| format!(" {}{}", record.name(), record.rtype())).collect::<String>()
    });
    format!("{} |{}", answer.rcode(), sections.join(" |"))
}

fn faults(zone: &str) -> Vec<String> {
    load("z {\nfile db\n}", &[("db", zone)]).diagnostics.iter().map(ToString::to_string).collect()
}

#[test]
fn each_kind_of_name_gets_its_sections() {
    upstream(|request, answer| {
        answer.push(Section::Answer, &Record::address(request.name().clone(), 1, [1; 4].into()))
    });
    let server = serve("file db z\nmock", ZONE);
    for (query, expected) in [
        ("ns.z A", "NOERROR | ns.z.A | z.NS |"),
        ("z NS", "NOERROR | z.NS | | ns.z.A"),
        ("www.z MX", "NOERROR | www.z.CNAME z.MX z.MX | z.NS | ns.z.A"),
        ("www.z CNAME", "NOERROR | www.z.CNAME | z.NS |"),
        ("www.z A", "NOERROR | www.z.CNAME | z.SOA |"),
        ("out.z A", "NOERROR | out.z.CNAME real.example.A | z.NS |"),
        ("wild.z A", "NOERROR | wild.z.CNAME x.apps.z.A | z.NS |"),
        ("gone.z A", "NXDOMAIN | gone.z.CNAME | z.SOA |"),
        ("ring.z A", "SERVFAIL | | |"),
        ("x.y.apps.z A", "NOERROR | x.y.apps.z.A | z.NS |"),
        ("x.apps.z MX", "NOERROR | | z.SOA |"),
        ("b.apps.z A", "NOERROR | | z.SOA |"),
        ("x.b.apps.z A", "NXDOMAIN | | z.SOA |"),
        ("a.b.old.z A", "NOERROR | old.z.DNAME a.b.old.z.CNAME a.b.apps.z.A | z.NS |"),
        ("old.z A", "NOERROR | | z.SOA |"),
        ("ns.sub.z A", "NOERROR | | sub.z.NS | ns.sub.z.A"),
        ("sub.z DS", "NOERROR | | z.SOA |"),
        ("z AXFR +tcp", "REFUSED | | |"),
        ("other A", "NOERROR | other.A | |"),
    ] {
        assert_eq!(outline(&server, query), expected, "{query}");
    }
    assert_eq!([server.ask("ns.z A").flags, server.ask("sub.z A").flags], ["qr aa rd", "qr rd"]);
}

#[test]
fn alone_it_refuses_other_zones_and_leaves_outside_aliases_to_the_client() {
    let server = serve("file db z", ZONE);
    assert_eq!(outline(&server, "other A"), "REFUSED | | |");
    assert_eq!(outline(&server, "out.z A"), "NOERROR | out.z.CNAME | z.NS |");
}

#[test]
fn only_unknown_names_fall_through() {
    upstream(|_, _| {});
    let server = serve("file db z {\nfallthrough\n}\nmock", ZONE);
    let flags = ["nothing.z A", "apps.z A", "ns.z MX"].map(|query| server.ask(query).flags);
    assert_eq!(flags, ["qr rd ra", "qr rd ra", "qr aa rd"]);
}

#[test]
fn an_apex_without_records_of_its_own_falls_through_also_behind_an_alias() {
    upstream(|request, answer| {
        answer.push(Section::Answer, &Record::address(request.name().clone(), 1, [1; 4].into()))
    });
    let server = serve("file db z {\nfallthrough\n}\nmock", &format!("{SOA}@ NS ns\nwww CNAME @"));
    assert_eq!(outline(&server, "z A"), "NOERROR | z.A | |");
    assert_eq!(outline(&server, "www.z A"), "NOERROR | www.z.CNAME z.A | z.NS |");
    assert_eq!(outline(&server, "z SOA"), "NOERROR | z.SOA | z.NS |");
}

#[test]
fn sloppy_zones_are_served_as_by_coredns() {
    let server =
        serve("file db z", "@ IN SOA ns old 1 1 1 1 1\n@ SOA ns new 2 1 1 1 1\n@ NS a\n@ CNAME a\na 9 A 192.0.2.1");
    assert_eq!(server.ask("z SOA").answer, ["z. 0 IN SOA ns.z. new.z. 2 1 1 1 1"]);
    assert_eq!(outline(&server, "z NS"), "NOERROR | z.NS | | a.z.A");
    assert_eq!(outline(&server, "z A"), "NOERROR | z.CNAME a.z.A | z.NS |");
}

#[test]
fn a_signed_zone_gives_signatures_and_proofs_to_those_who_ask() {
    let mut zone = format!("{SOA}sub NS ns.example.\nsafe NS ns.example.\n");
    let chain = ["@", "a.b", "m", "safe", "sub", "*.w", "v.w", "@"];
    let links = chain.windows(2).map(|pair| (pair[0], "NSEC", format!("{} NSEC", pair[1])));
    let data = ["a.b", "m", "*.w", "v.w"].map(|name| (name, "A", "192.0.2.1".to_owned()));
    for (name, rtype, data) in links.chain(data).chain([("safe", "DS", "1 13 2 abcd".to_owned())]) {
        zone += &format!(
            "{name} RRSIG {rtype} 13 1 60 20400101000000 20200101000000 1 z. ( AAAA\nAAAA )\n {rtype} {data}\n"
        );
    }
    let server = serve("file db z", &zone);
    for (query, expected) in [
        ("m.z A", "NOERROR | m.z.A | |"),
        ("n.z A", "NXDOMAIN | | z.SOA |"),
        ("m.z RRSIG", "NOERROR | m.z.RRSIG m.z.RRSIG | |"),
        ("m.z A +do", "NOERROR | m.z.A m.z.RRSIG | |"),
        ("m.z MX +do", "NOERROR | | z.SOA m.z.NSEC m.z.RRSIG |"),
        ("b.z A +do", "NOERROR | | z.SOA z.NSEC z.RRSIG |"),
        ("n.z A +do", "NXDOMAIN | | z.SOA m.z.NSEC m.z.RRSIG z.NSEC z.RRSIG |"),
        ("x.w.z A +do", "NOERROR | x.w.z.A x.w.z.RRSIG | v.w.z.NSEC v.w.z.RRSIG |"),
        ("x.w.z MX +do", "NOERROR | | z.SOA v.w.z.NSEC v.w.z.RRSIG *.w.z.NSEC *.w.z.RRSIG |"),
        ("x.safe.z A +do", "NOERROR | | safe.z.NS safe.z.DS safe.z.RRSIG |"),
        ("x.sub.z A +do", "NOERROR | | sub.z.NS sub.z.NSEC sub.z.RRSIG |"),
    ] {
        assert_eq!(outline(&server, query), expected, "{query}");
    }
}

#[test]
fn control_lines_work_from_the_root_folder_in_a_file_saved_on_windows() {
    let main = format!("\u{feff}{SOA}$include more/db in\nb A 192.0.2.2\n$GENERATE 1-5/2 h${{10,3,x}} 9 A 10.0.0.$\n");
    let files = [("/zones/db", &*main.replace('\n', "\r\n")), ("/zones/more/db", "$TTL 5\nA A 192.0.2.1")];
    let server = Fixture::with_files("z {\nfile db\nroot /zones\n}", &files);
    assert_eq!(server.ask("a.in.z A").answer, ["a.in.z. 5 IN A 192.0.2.1"]);
    assert_eq!(server.ask("b.z A").answer, ["b.z. 60 IN A 192.0.2.2"]);
    assert_eq!(server.ask("h00d.z A").answer, ["h00d.z. 9 IN A 10.0.0.3"]);
    assert_eq!(server.ask("h00c.z A").rcode, "NXDOMAIN");
}

#[test]
fn faults_name_their_line_in_the_zone_file() {
    let found = faults(&format!("{SOA}a A 1.2.3\n\nb MX ( 1\n c d )"));
    assert!(found[0].starts_with("db:2:5:") && found[1].starts_with("db:5:4:"), "{found:?}");
    for (line, cause) in [
        ("$INCLUDE db", "includes itself"),
        ("$INCLUDE none", "no file `none`"),
        ("$GENERATE 1-99999 a A 192.0.2.1", "65535 steps"),
        ("$TTL", "expected `$TTL TIME`"),
        ("@ NSEC3PARAM 1 0 0 -", "NSEC3 cannot be served"),
        ("a TXT \"open", "never closed"),
        ("a.example. A 192.0.2.1", "outside `z.`"),
    ] {
        let found = faults(&format!("{SOA}{line}"));
        assert!(matches!(&*found, [only] if only.starts_with("db:2:") && only.contains(cause)), "{found:?}");
    }
    assert!(faults("a A 192.0.2.1")[0].contains("no SOA"));
    assert!(faults(&format!("{SOA}@ CNAME a"))[0].contains("beside its CNAME"));
    assert_eq!(faults(&"junk\n".repeat(1000)).len(), 20);
}

#[test]
fn a_missing_file_fails_the_load_only_if_it_is_not_watched() {
    assert_eq!(Fixture::new("file none z").ask("z SOA").rcode, "SERVFAIL");
    assert_eq!(refusal("file none z {\nreload 0\n}").0, "none");
    assert_eq!(refusal("file none z {\ntransfer to *\n}").0, "transfer");
}
