use super::Forward;
use crate::testing::{Fixture, load, refusal};

fn upstreams(line: &str, files: &[(&str, &str)]) -> Vec<String> {
    let loaded = load(&format!(". {{\n{line}\n}}"), files);
    assert!(loaded.diagnostics.is_empty(), "{}", loaded.diagnostics[0]);
    let forwarders = loaded.config.blocks[0].plugin::<Forward>().unwrap().forwarders();
    forwarders.flat_map(|forwarder| forwarder.upstreams()).map(|upstream| upstream.target.address.to_string()).collect()
}

#[test]
fn addresses_take_every_form_and_count_once() {
    let found =
        upstreams("forward . 192.0.2.1 dns://192.0.2.1:53 192.0.2.2:54 fd00::1 [fd00::2] [fd00::3]:55 fe80::1%7", &[]);
    assert_eq!(
        found,
        ["192.0.2.1:53", "192.0.2.2:54", "[fd00::1]:53", "[fd00::2]:53", "[fd00::3]:55", "[fe80::1%7]:53"]
    );
}

#[test]
fn a_resolv_conf_reads_the_same_however_it_was_saved() {
    let text = "\u{feff}nameserver\t192.0.2.1 # near\r\n\r\n;nameserver 192.0.2.9\r\nsearch a\r\n NAMESERVER fd00::1\r\nnameserver nonsense";
    assert_eq!(upstreams("forward . /resolv.conf", &[("/resolv.conf", text)]), ["192.0.2.1:53", "[fd00::1]:53"]);
    assert!(load(". {\nforward . /resolv.conf\n}", &[("/resolv.conf", "search a\n")]).has_errors());
}

#[test]
fn the_first_line_that_takes_a_name_gets_it() {
    let loaded =
        load(". {\nforward a.org 192.0.2.1 {\nexcept b.a.org\n}\nforward org 192.0.2.2\nforward . 192.0.2.3\n}", &[]);
    let forward = loaded.config.blocks[0].plugin::<Forward>().unwrap();
    let rules = ["x.a.org", "x.b.a.org", "org", "net"].map(|name| forward.first_rule(&name.parse().unwrap(), 0));
    assert_eq!(rules, [Some(0), Some(1), Some(1), Some(2)]);
}

#[test]
fn a_zone_transfer_is_refused_rather_than_cut_short() {
    assert_eq!(Fixture::new("forward . 127.0.0.1:9").ask("example.org AXFR +tcp").rcode, "REFUSED");
}

#[test]
fn lines_that_cannot_do_what_was_meant_get_a_warning() {
    for corefile in [
        "example.org {\nforward example.net 192.0.2.1\n}",
        ". {\nforward . 192.0.2.1\nforward example.org 192.0.2.2\n}",
        ". {\nforward . 192.0.2.1 {\ntls_servername dns.example.org\n}\n}",
    ] {
        let loaded = load(corefile, &[]);
        assert!(!loaded.has_errors() && loaded.diagnostics.len() == 1, "{corefile}");
    }
}

#[test]
fn mistakes_and_what_is_missing_are_refused_at_their_word() {
    for (line, word) in [
        ("forward . 192.0.2", "192.0.2"),
        ("forward . 192.0.2.1:99999", "192.0.2.1:99999"),
        ("forward . dns.example.org", "dns.example.org"),
        ("forward . https://192.0.2.1", "https://192.0.2.1"),
        ("forward . /missing.conf", "/missing.conf"),
        ("forward . 192.0.2.1 {\nforce-tcp\n}", "force-tcp"),
        ("forward . 192.0.2.1 {\nresolver 192.0.2.2\n}", "resolver"),
        ("forward . 192.0.2.1 {\nfailover SERVFAIL NOERROR\n}", "NOERROR"),
        ("forward . 192.0.2.1 {\nhealth_check 1s domain\n}", "domain"),
        ("forward . tls://192.0.2.1 {\ntls ca.pem\n}", "ca.pem"),
    ] {
        assert_eq!(refusal(line).0, word);
    }
}
