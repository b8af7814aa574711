use doorstep_corefile::Source;
use doorstep_server::Loader;

use super::Forward;
use super::tls::TlsOptions;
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
    assert_eq!(upstreams("forward . /resolv.conf 192.0.2.2", &[("/resolv.conf", "search a\n")]), ["192.0.2.2:53"]);
}

#[test]
fn a_host_name_is_looked_up_by_the_system_unless_a_file_has_that_name() {
    assert!(upstreams("forward . localhost:54", &[]).contains(&"127.0.0.1:54".to_owned()));
    assert_eq!(upstreams("forward . localhost", &[("localhost", "nameserver 192.0.2.1")]), ["192.0.2.1:53"]);
}

#[test]
fn offline_nothing_is_looked_up_and_an_unknown_zone_gets_no_warning() {
    let loader = Loader { offline: true, ..Loader::new(crate::registry().into()) };
    let findings = |key: &str| {
        let corefile = format!("{key} {{\nforward example.org dns.invalid {{\nresolver 127.0.0.1:9\n}}\n}}");
        loader.load(&Source::new("Corefile", corefile)).diagnostics.len()
    };
    assert_eq!([".", "__PILLAR__DNS__DOMAIN__", "{$DOORSTEP_TEST_UNSET}:53", "a.invalid"].map(findings), [0, 0, 0, 1]);
}

#[test]
fn a_certificate_must_have_the_name_that_was_given_or_else_the_host_name() {
    let word = &doorstep_corefile::parse(&Source::new("Corefile", "shared.test {\n}"), &doorstep_corefile::System)
        .blocks[0]
        .keys[0];
    let name = |own_name, server_name, host| {
        let found = TlsOptions { files: &[], server_name }.name_for(word, own_name, host).ok()?;
        Some(found.map_or("its address".into(), |name| name.to_str().into_owned()))
    };
    assert_eq!(name(None, None, None).unwrap(), "its address");
    assert_eq!(name(None, None, Some("host.test")).unwrap(), "host.test");
    assert_eq!(name(Some("own.test"), None, Some("host.test")).unwrap(), "own.test");
    assert_eq!(name(None, Some(word), Some("host.test")).unwrap(), "shared.test");
    assert_eq!(name(Some("own.test"), Some(word), None), None);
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
        ("forward . 192.0.2.1,192.0.2.2", "192.0.2.1,192.0.2.2"),
        ("forward . 192.0.2.1O", "192.0.2.1O"),
        ("forward . 192.0.2.1 force_tcp", "force_tcp"),
        ("forward . https://192.0.2.1", "https://192.0.2.1"),
        ("forward . /missing.conf", "/missing.conf"),
        ("forward . 192.0.2.1 {\nforce-tcp\n}", "force-tcp"),
        ("forward . 192.0.2.1 {\nresolver dns.test\n}", "dns.test"),
        ("forward . 192.0.2.1 {\ndoh_method GET\n}", "doh_method"),
        ("forward . 192.0.2.1 {\nfailover SERVFAIL NOERROR\n}", "NOERROR"),
        ("forward . 192.0.2.1 {\nhealth_check 1s domain\n}", "domain"),
        ("forward . tls://192.0.2.1 {\ntls ca.pem\n}", "ca.pem"),
    ] {
        assert_eq!(refusal(line).0, word);
    }
}
