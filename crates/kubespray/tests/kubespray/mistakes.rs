//! Inventories that cannot work, or do not do what was meant.

use super::site;

#[test]
fn values_of_the_wrong_kind_are_refused() {
    for (variables, words) in [
        ("enable_nodelocaldns: 'false'", "text"),
        ("dns_mode: core-dns", "did you mean `coredns`"),
        ("upstream_dns_servers: 192.0.2.1", "a list"),
        ("nodelocaldns_ip: 169.254.25", "IP address"),
        ("nodelocaldns_health_port: 70000", "65535"),
        ("nodelocaldns_memory_limit: 200MB", "quantity"),
        ("nodelocaldns_ds_nodeselector: 'cache: true'", "quotes"),
        ("nodelocaldns_external_zones: [{zones: [a.test]}]", "nameservers"),
        ("coredns_additional_configs: [log]", "block of text"),
        ("dns_domain: a..b", "domain name"),
        ("serial: 0", "from 1"),
    ] {
        site(variables).refused(&["k8s_cluster.yml:1", variables.split(':').next().unwrap(), words]);
    }
}

#[test]
fn all_faults_are_reported_at_once() {
    let outcome = site("nodelocaldns_ip: x\ndns_memory_limit: x\ncoredns_additional_configs: '}'").outcome();
    assert_eq!(outcome.diagnostics.iter().filter(|fault| fault.is_error()).count(), 3);
}

#[test]
fn settings_that_clash_are_refused() {
    site("dns_mode: manual").refused(&["manual_dns_server"]);
    site("dns_mode: none").refused(&["enable_nodelocaldns"]);
    site("upstream_dns_servers: ['169.254.25.10:53']").refused(&["upstream_dns_servers", "nodelocaldns_ip"]);
    site("upstream_dns_servers: [10.233.0.3]").refused(&["upstream_dns_servers", "skydns_server"]);
    site("upstream_dns_servers: ['169.254.25.10:5353']").rendered();
    site("nodelocaldns_health_port: 9253").refused(&["k8s_cluster.yml:1", "nodelocaldns_prometheus_port"]);
    site("dns_mode: coredns_dual").extra("coredns_ordinal_suffix=-x").refused(&["both sets"]);
    let zone =
        |key: &str| site(&format!("nodelocaldns_external_zones: [{{zones: ['{key}'], nameservers: [192.0.2.1]}}]"));
    zone("Cluster.Local.:53").refused(&["nodelocaldns_external_zones", "dns_domain"]);
    zone(".").refused(&["upstream_dns_servers"]);
    zone("cluster.local:5353").rendered();
}

#[test]
fn f23_dns_etchosts_needs_an_image_with_hosts() {
    let with_version =
        |version: &str| site(&format!("dns_etchosts: 192.0.2.1 a.test\nnodelocaldns_version: {version}"));
    with_version("1.15.13").refused(&["k8s_cluster.yml:1", "dns_etchosts", "1.15.13"]);
    with_version("1.17.0").rendered();
}

#[test]
fn f23_coredns_settings_that_pods_never_reach_are_named() {
    let forwarded = "\nnodelocaldns_external_zones: [{zones: [example.test], nameservers: [10.233.0.3]}]";
    for setting in [
        "coredns_rewrite_block: rewrite name shop.example.test shop.web.svc.cluster.local",
        r"coredns_additional_configs: rewrite stop name regex (.*)\.example\.test {1}.svc.cluster.local",
        "coredns_kubernetes_extra_domains: mesh.example.test",
        "coredns_external_zones: [{zones: [example.test], nameservers: [192.0.2.1]}]",
    ] {
        site(setting).warned(&[setting.split(':').next().unwrap(), "example.test", "nodelocaldns_external_zones"]);
        site(&format!("{setting}{forwarded}")).rendered();
        site(&format!("{setting}\nenable_nodelocaldns: false")).rendered();
    }
    site("coredns_rewrite_block: rewrite name old.web.svc.cluster.local new.web.svc.cluster.local").rendered();
}

#[test]
fn variables_that_nothing_reads_are_named() {
    site("nodelocaldns_supress_aaaa: true").warned(&["k8s_cluster.yml:1", "`nodelocaldns_suppress_aaaa`"]);
    site("Doorstep_Image: a:1").warned(&["`doorstep_image`"]);
    site("upstream_dns_server: 192.0.2.1\nupstream_dns_servers: ['{{ upstream_dns_server }}']").rendered();
    site("")
        .file("group_vars/kube_node.yml", "nodelocaldns_suppress_aaaa: true")
        .warned(&["kube_node.yml", "k8s_cluster"]);
    site("").file("group_vars/k8s_cluster/dns.yml", "").warned(&["k8s_cluster.yml", "does not read"]);
    site("nodelocaldns_external_zones: [{zones: [a], nameservers: [b], rewrites: [c]}]").warned(&["`rewrite`"]);
}

#[test]
fn a_misspelt_name_is_named() {
    site("Cluster-Name: a.test").warned(&["`cluster_name`"]);
    let old = || site("").file("group_vars/k8s-cluster.yml", "");
    old().warned(&["k8s-cluster.yml", "no group"]);
    old().file("more", "[k8s-cluster]\ncp\n").rendered();
}

#[test]
fn what_the_api_server_would_refuse_is_named() {
    site("\nnodelocaldns_memory_limit: 30Mi").refused(&["k8s_cluster.yml:2", "70Mi", "nodelocaldns_memory_requests"]);
    site("\ndns_memory_requests: 1G").refused(&["k8s_cluster.yml:2", "300Mi", "dns_memory_limit"]);
    site("dns_cpu_limit: 0.05").refused(&["100m"]);
    site("dns_cpu_limit: 0.7\ndns_cpu_requests: 700m\ndns_memory_limit: 7.4e+7").rendered();
    site("skydns_server: 10.96.0.10").warned(&["skydns_server", "10.233.0.0/18"]);
}

#[test]
fn what_a_pod_cannot_start_with_is_named() {
    site("upstream_dns_servers: [/run/systemd/resolve/resolv.conf]").refused(&["no file /run/systemd"]);
    site("upstream_dns_servers: [/etc/resolv.conf]").rendered();
    site("coredns_additional_configs: file /etc/coredns/db.corp").warned(&["no file /etc/coredns/db.corp"]);
    site("nodelocaldns_external_zones: [{zones: [a], nameservers: [192.0.2.1], cache: 0}]").refused(&["write 1"]);
}
