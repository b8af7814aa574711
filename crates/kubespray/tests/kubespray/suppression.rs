//! `nodelocaldns_suppress_aaaa`. `acceptance/render/suppression` tries the results on a running server.

use doorstep_kubespray::Role;

use super::{block, cache, site, starting_with};

const ZONES: &str = "nodelocaldns_suppress_aaaa: true
enable_nodelocaldns_secondary: true
searchdomains: [office.example, lab.corp.example]
nodelocaldns_external_zones:
  - {zones: [corp.example], nameservers: [192.0.2.1], rewrite: [name a.corp.example b.corp.example]}
  - {zones: [partner.example], nameservers: [192.0.2.2]}
";

#[test]
fn node_cache_keeps_the_rcode_on_the_search_path_and_answers_itself_elsewhere() {
    let rendered = site(ZONES).rendered();
    for corefile in [Role::Cache, Role::SecondCache].map(|role| rendered.corefile(role).unwrap()) {
        for searched in ["cluster.local:53", "office.example:53"] {
            assert_eq!(starting_with(block(corefile, searched), "rewrite"), ["rewrite stop type AAAA MINFO"]);
        }
        assert_eq!(
            starting_with(block(corefile, "corp.example"), "rewrite"),
            [
                "rewrite continue type AAAA MINFO",
                "rewrite name a.corp.example b.corp.example",
                "rewrite stop type MINFO MINFO"
            ]
        );
        for other in ["partner.example", "in-addr.arpa:53", "ip6.arpa:53", ".:53"] {
            let template = block(corefile, other).pop().unwrap();
            assert!(template.starts_with("template IN AAAA . { rcode NOERROR authority") && template.contains("SOA"));
        }
    }
}

#[test]
fn doorstep_has_one_directive_in_every_block() {
    let rendered = site(ZONES).extra("doorstep_image=doorstep:1").rendered();
    let text = cache(&rendered).source.text();
    assert_eq!(text.matches("no_aaaa").count(), text.matches("forward").count());
    assert!(!text.contains("AAAA") && !text.contains("office.example"));
}

#[test]
fn the_switch_is_refused_with_ipv6_or_without_the_cache() {
    for (setting, cause) in [
        ("ipv6_stack: true", "ipv6_stack"),
        ("ipv4_stack: false", "ipv4_stack"),
        ("enable_dual_stack_networks: true", "k8s_cluster.yml:2"),
        ("enable_nodelocaldns: false", "enable_nodelocaldns"),
    ] {
        site(&format!("nodelocaldns_suppress_aaaa: true\n{setting}")).refused(&["k8s_cluster.yml:1", cause]);
    }
}

#[test]
fn hidden_hosts_entries_are_named() {
    let hosts =
        || site("nodelocaldns_suppress_aaaa: true\ndns_etchosts: |\n  192.0.2.1 a.test\n  2001:db8::1 a.test\n");
    hosts().warned(&["k8s_cluster.yml:4", "dns_etchosts", "2001:db8::1", "nodelocaldns_suppress_aaaa"]);
    hosts().extra("doorstep_image=doorstep:1").rendered();
}

#[test]
fn a_blanket_template_is_doubted_beside_the_switch_or_ipv6() {
    let hook = |zones: &str| {
        format!("nodelocaldns_additional_configs: |\n  template IN AAAA {zones} {{\n  rcode NOERROR\n  }}\n")
    };
    site(&hook("")).rendered();
    site(&(hook("") + "nodelocaldns_suppress_aaaa: true")).warned(&["k8s_cluster.yml:2", "already"]);
    site(&(hook("") + "ipv6_stack: true")).warned(&["k8s_cluster.yml:2", "ipv6_stack"]);
    site(&(hook("broken.example") + "ipv6_stack: true")).rendered();
}
