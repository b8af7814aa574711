//! Forms that were run on CoreDNS 1.13.1 or 1.14.4, or read from the source of 1.14.7. `|` ends a line.

use crate::*;

fn faulty_words(target: &str, lines: &str) -> Vec<String> {
    let report = check_lines(target, &lines.replace('|', "\n"));
    report.diagnostics.iter().filter(|found| found.is_error()).map(|found| found.span.text().to_owned()).collect()
}

#[test]
fn what_only_doorstep_takes_is_an_error_for_a_stock_image() {
    for (lines, word) in [
        ("acl {|block type WKS|}", "WKS"),
        ("bind eth0:1", "eth0:1"),
        ("bind lo 127.0.0.1", "lo"),
        ("cache {|keepttl {|}|}", "{"),
        (
            "cache {|serve_stale|serve_stale_policy prefer_positive|serve_stale_policy prefer_positive|}",
            "serve_stale_policy",
        ),
        ("cancel 3s { }", "{"),
        ("dns64 64:ff9b::/96 { translate_all }", "{"),
        ("forward :53 192.0.2.1", ":53"),
        ("forward ::/0 192.0.2.1", "::/0"),
        ("forward . 192.0.2.1 {|max_age 5s|}", "5s"),
        ("forward . 192.0.2.1 {|expire 1m|max_age 30s|}", "30s"),
        ("forward . 192.0.2.1 {|max_fails +5|}", "+5"),
        ("forward . 192.0.2.1 {|resolver [::1]|}", "[::1]"),
        ("hosts {|fallthrough|fe80::1%lo a.test|}", "fe80::1%lo"),
        ("kubernetes cluster.local {|labels a!=b|}", "a!=b"),
        ("kubernetes cluster.local {|startup_timeout 0|}", "0"),
        ("rewrite ttl a.test 1-+5", "1-+5"),
        ("rewrite type type65 A", "type65"),
        ("template IN A6", "A6"),
        ("trace {|every 5s|}", "5s"),
        ("trace {|datadog_analytics_rate 2|}", "2"),
        ("whoami|}|{|typo", "typo"),
        ("whoami|}|dns://:54 {", "dns://:54"),
    ] {
        assert_eq!(faulty_words("coredns", lines), [word], "{lines}");
        assert_eq!(faulty_words("doorstep", lines), NONE, "{lines}");
    }
}

#[test]
fn what_doorstep_lacks_is_still_judged_where_that_is_simple() {
    for (lines, word) in [
        ("forward . https://192.0.2.1/dns-query", "https://192.0.2.1/dns-query"),
        ("forward . 192.0.2.1 {|doh_method get|}", "get"),
        ("prometheus {|tls a b|}", "b"),
        ("whoami|}|quic://. {", "quic://."),
    ] {
        assert_eq!(faulty_words("coredns", lines), [word], "{lines}");
    }
    assert_eq!(faulty_words("coredns", "template IN A {|match (?P<a>x)(?P<a>y)|}"), NONE);
}

#[test]
fn what_coredns_refuses_and_cannot_work_is_an_error_for_all() {
    let mut cases = Vec::from(
        [
            ("autopath @kubernetes cluster.local", "@kubernetes"),
            ("bind localhost", "localhost"),
            ("bind dns.a.test", "dns.a.test"),
            ("bind a.test:53", "a.test:53"),
            ("kubernetes cluster.local {|tls cert|}", "tls"),
            ("pprof 127.0.0.1:65536", "127.0.0.1:65536"),
            ("prometheus {|runtime_metrics on|}", "on"),
            ("template IN A {|match [[:letter:]]|}", "[[:letter:]]"),
            ("template IN A {|match (?P<a.b>x)|}", "(?P<a.b>x)"),
            ("view a {|expr incidr(client_ip(), 10.0.0.0/8)|}", "incidr(client_ip(), 10.0.0.0/8)"),
        ]
        .map(|(lines, word)| (lines.to_owned(), word.to_owned())),
    );
    for action in [
        "{{ /* why */ }}",
        "{{/* why */ }}",
        "{{ .Name-}}",
        "{{ ..Name }}",
        "{{ print(.Name) }}",
        "{{ .Meta 'a/b' }}",
        "{{ with .Name }}{{ else if 1 }}{{ end }}",
    ] {
        cases.push((format!("template IN A {{|answer \"{action}\"|}}"), format!("\"{action}\"")));
    }
    for (lines, word) in cases {
        for target in ["coredns", "doorstep"] {
            assert_eq!(faulty_words(target, &lines), [word.as_str()], "{lines}");
        }
    }
}

#[test]
fn what_works_in_coredns_passes_for_all() {
    for lines in [
        "bind 192.0.2.1 192.0.2.2 {|except 192.0.2.1|}|bind 192.0.2.1",
        "bind vxlan.calico eth0.100 eth0.100.7",
        "cache 4294967296 {|success 9999999999|}",
        "cache 30 a.test \"\"",
        "dns64 { translate_all allow_ipv4 }",
        "errors {|stacktrace consolidate 5m a|}",
        "forward . tls://192.0.2.1 { tls_servername dns.test health_check 5s|}",
        "forward . tls://192.0.2.1 {|tls_servername \"\"|except \"\"|max_concurrent 9999999999|}",
        "forward . 192.0.2.1 {|expire 1s|max_age 5s|}",
        "hosts {|no_reverse reload 5s|192.0.2.1 a.test \"\"|}",
        "kubernetes cluster.local|k8s_external a.test { headless fallthrough|}",
        "rewrite name suffix .a.test \"\" answer auto",
        "rewrite edns0 subnet set 0x18 070",
        "rewrite edns0 local set 0xffee +5",
        "template IN A {|rcode NXDOMAIN ederror 21|authority \"{{- /* why */ -}}a.test 60 IN NS b.test\"|}",
        "view a {|expr port() in [53, '53']|}",
    ] {
        for target in ["coredns", "doorstep"] {
            assert_eq!(faulty_words(target, lines), NONE, "{lines}");
        }
    }
}

#[test]
fn a_stock_image_counts_repeated_upstreams() {
    let lines = format!("forward . {}192.0.2.2", "192.0.2.1 ".repeat(15));
    assert_eq!(faulty_words("coredns", &lines), ["192.0.2.2"]);
    assert_eq!(faulty_words("doorstep", &lines), NONE);
}

#[test]
fn a_zone_in_the_place_of_autopaths_file_gets_a_warning() {
    assert_eq!(findings(&check_lines("coredns", "autopath cluster.local\nwhoami")), ["warning 2 cluster.local"]);
}
