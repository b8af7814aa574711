//! Hosts files, precedence, extra variables, vault and checkouts.

use doorstep_kubespray::to_yaml;

use super::{HOSTS, Site, VARIABLES, cache, object, site};

#[test]
fn each_layer_outranks_those_before_it() {
    let inline = |host: &str| format!("{HOSTS}cp {host}\n[etcd:vars]\ncluster_name=b\n[all:vars]\ncluster_name=a\n");
    let mut site = site("");
    assert_eq!(site.domain(), "cluster.local");
    for (file, content, winner) in [
        ("hosts", inline(""), "b"),
        ("group_vars/all/1.yml", "cluster_name: c".into(), "c"),
        ("group_vars/all/2/deep.json", r#"{"cluster_name": "d"}"#.into(), "d"),
        ("group_vars/etcd", "cluster_name: e".into(), "e"),
        (VARIABLES, "cluster_name: f".into(), "f"),
        ("hosts", inline("[x]").replace("cp [x]", "[etcd:vars]\nansible_group_priority=5"), "e"),
        ("hosts", inline("cluster_name=g"), "g"),
        ("host_vars/cp.yaml", "cluster_name: h".into(), "h"),
        ("host_vars/worker.yml", "cluster_name: other".into(), "h"),
    ] {
        site = site.file(file, content);
        assert_eq!(site.domain(), winner, "after {file}");
    }
    assert_eq!(site.extra("cluster_name=i").domain(), "i");
}

#[test]
fn extra_variables_come_in_three_forms() {
    assert_eq!(site("").extra(r#"a="x y" cluster_name={{ a | replace(' ', '.') }}"#).domain(), "x.y");
    assert!(site("").extra(r#"{"enable_nodelocaldns": false}"#).rendered().network.cache_address.is_none());
    let site = site("").file("host_vars/extra.yml", "cluster_name: filed");
    let argument = format!("@{}/host_vars/extra.yml", site.folder.path().display());
    assert_eq!(site.extra(&argument).extra("other=1").domain(), "filed");
    super::site("").extra("cluster_name").refused(&["name=value"]);
}

#[test]
fn only_extra_variables_outrank_what_a_role_fixes() {
    let address = |site: Site| site.outcome().rendered.unwrap().network.coredns_addresses[0].to_string();
    let fixed = || site("kube_service_subnets: 10.1.0.0/16");
    fixed().warned(&["kube_service_subnets", "no effect"]);
    assert_eq!(address(fixed()), "10.233.0.3");
    assert_eq!(address(fixed().extra("kube_service_subnets=10.2.0.0/16")), "10.2.0.3");
}

#[test]
fn the_second_set_evaluates_its_own_suffix() {
    let rendered =
        site("dns_mode: coredns_dual\ncoredns_affinity: {app: 'dns{{ coredns_ordinal_suffix }}'}").rendered();
    for (name, app) in [("coredns", "dns"), ("coredns-secondary", "dns-secondary")] {
        assert_eq!(object(&rendered, "Deployment", name)["spec"]["template"]["spec"]["affinity"]["app"], app);
    }
}

#[test]
fn host_patterns_expand() {
    let hosts = "[kube-master]\ncp[08:10]:2222\n[kube-node]\nr[a:c:2]-[1:2]\n[2001:db8::1]:22\n2001:db8::2\n[k8s_cluster:children]\nkube-master\nkube-node\n";
    let rendered = site("").file("hosts", hosts).extra("dns_etchosts={{ groups.all | join(' ') }}").rendered();
    assert_eq!(cache(&rendered).hosts.as_deref(), Some("cp08 cp09 cp10 ra-1 ra-2 rc-1 rc-2 2001:db8::1 2001:db8::2\n"));
}

#[test]
fn files_read_the_same_however_they_were_saved() {
    let variables = "# caf\u{e9}\nupstream_dns_servers: [\n  192.0.2.1,\n]\ndns_etchosts: |\n  192.0.2.9 a.test\nnodelocaldns_additional_configs: |\n  log . {\n    class error\n  }\n";
    let hosts = format!("{HOSTS}[all:vars]\ncluster_name=saved.test\n");
    let printed = |save: &dyn Fn(&str) -> Vec<u8>| {
        to_yaml(&site("").file("hosts", save(&hosts)).file(VARIABLES, save(variables)).rendered().objects)
    };
    let clean = printed(&|text| text.into());
    assert!(clean.contains("saved.test") && clean.contains("class error"));
    assert_eq!(printed(&|text| format!("\u{feff}{text}").into()), clean);
    assert_eq!(printed(&|text| text.trim_end().into()), clean);
    assert_eq!(printed(&|text| format!("\n\n{text}\n\n").into()), clean);
    assert_eq!(printed(&|text| text.chars().map(|latin1| latin1 as u8).collect()), clean);
    for line_end in ["\r\n", "\r", "  \n"] {
        assert_eq!(printed(&|text| text.replace('\n', line_end).into()), clean, "{line_end:?}");
    }
}

#[test]
fn a_file_that_cannot_be_read_is_named() {
    site("a: 1\nb: [\n").refused(&["k8s_cluster.yml", "not YAML"]);
    site("a:\n\tb: 1\n").refused(&["k8s_cluster.yml:2", "spaces"]);
    site("a: {{ b }}\n").refused(&["k8s_cluster.yml:1", "quote"]);
    site("a: 1\n---\nb: 2\n").refused(&["k8s_cluster.yml:2", "second"]);
    site("cluster_name=x\n").refused(&["k8s_cluster.yml:1", "name: value"]);
    site("").file(VARIABLES, b"\xff\xfea\0:\0").refused(&["k8s_cluster.yml", "UTF-8"]);
    site("").file("hosts", "[kube_control_plane]\ncp x\n").refused(&["hosts:2", "name=value"]);
    site("").file("hosts", format!("{HOSTS}[all:children]\nkube_nodes\n")).refused(&["hosts:8", "kube_nodes"]);
    site("").file("hosts", "[web]\na\n").refused(&["kube_control_plane"]);
    site("").file("cloud.yml", "plugin: amazon.aws.aws_ec2\n").refused(&["cloud.yml", "ansible-inventory"]);
    site("").file("cluster.tfvars", "size = 3\n").warned(&["cluster.tfvars", "passed over"]);
}

fn with_password(site: Site, password: &str) -> Site {
    let mut site = site.file(".password", password);
    site.request.vault_password_files.push(site.folder.path().join(".password"));
    site
}

/// Both files were made by `ansible-vault`.
#[test]
fn vault_opens_values_and_files() {
    let (value, file) = (include_str!("vaulted-value.yml"), include_str!("vaulted-file.yml"));
    for (sealed, domain) in [(value, "secret.test"), (file, "sealed.test")] {
        assert_eq!(with_password(site(sealed), "sesame\n").extra("limit=1Gi").domain(), domain);
        assert_eq!(
            with_password(site(&sealed.replace('\n', "\r\n")), "sesame\r\n").extra("limit=1Gi").domain(),
            domain
        );
        site(sealed).refused(&["k8s_cluster.yml", "--vault-password-file"]);
        with_password(site(sealed), "wrong").refused(&["does not open"]);
    }
    assert_eq!(site(value).extra("dns_domain=unneeded").domain(), "unneeded");
    let fault = with_password(site(file), "sesame").extra("limit=lots").finding(&["dns_memory_limit"]);
    assert!(!fault.span.source().text().contains("hunter2"));
}

#[test]
fn a_checkout_gives_defaults_and_fixed_values() {
    let mut site = site("kube_major_version: '1.36'")
        .file(
            ".checkout/roles/kubespray_defaults/defaults/main/download.yml",
            "coredns_supported_versions: {'1.40': 1.20.1}",
        )
        .file(".checkout/roles/kubespray_defaults/vars/main.yml", "kube_major_version: '1.40'")
        .file(".checkout/roles/kubernetes-apps/ansible/defaults/main.yml", "nodelocaldns_version: 1.30.0");
    site.request.kubespray = Some(site.folder.path().join(".checkout"));
    let rendered = site.outcome().rendered.unwrap();
    let versions: Vec<_> = rendered.corefiles.iter().map(|corefile| corefile.image.version.as_deref()).collect();
    assert_eq!(versions, [Some("1.30.0"), Some("1.20.1")]);
    site.request.kubespray = Some(site.folder.path().into());
    site.refused(&["roles/kubernetes-apps/ansible"]);
}

#[test]
fn a_pod_searches_the_cluster_and_then_the_nodes_domains() {
    let path = site("searchdomains: [Corp.Example.]").rendered().network.search_path("shop");
    let cluster = ["shop.svc.cluster.local", "svc.cluster.local", "cluster.local", "default.svc.cluster.local"];
    assert_eq!(path, [&cluster[..], &["corp.example"]].concat());
}

#[test]
fn a_folder_may_hold_other_files() {
    for (name, content) in [
        ("README", "This is production.\n"),
        ("extra.yml", "cluster_name: other.test\n"),
        ("site.yml", "- name: Ping\n  hosts: all\n"),
        ("inventory.ini", "[all:vars]\ncluster_name=stale.test\n"),
    ] {
        let site = site("").file(name, content);
        site.warned(&[name, "passed over"]);
        assert_eq!(site.outcome().rendered.unwrap().network.cluster_domain, "cluster.local");
    }
    site("").file("more.yml", "all:\n  hosts: [\n").refused(&["more.yml", "not YAML"]);
    site("").file("prod/group_vars/all.yml", "").warned(&["prod/group_vars", "not read"]);
    assert_eq!(site("cluster_name: a.test").file("hosts", "").file("hosts.ini", HOSTS).domain(), "a.test");
}

#[test]
fn sources_are_named_as_in_ansible() {
    let mut site = site("cluster_name: \"{{ groups.ungrouped[0] }}.{{ '..' in inventory_dir }}\"");
    site.request.inventories = vec![site.folder.path().join("group_vars/../hosts"), "listed,".into()];
    assert_eq!(site.domain(), "listed.false");
}

#[test]
fn comments_in_a_hosts_file_end_where_ansible_ends_them() {
    let with = |line: &str| site("").file("hosts", format!("{HOSTS}{line}\n"));
    assert_eq!(with("cp a='#' b=\\# cluster_name=a.test#b cluster_name=c").domain(), "a.test");
    with("[all:vars]\ncluster_name=a.test # b").refused(&["hosts:8", "a line of its own"]);
}

#[test]
fn pasted_yaml_is_refused_with_its_cause() {
    site("```yaml\na: 1\n```\n").refused(&["remove the lines"]);
    site("a: 1\nb:\u{a0}2\nc: 3\n").refused(&["no-break"]);
}

#[test]
fn json_spells_tags_as_maps() {
    let sealed = include_str!("vaulted-value.yml").lines().skip(1).map(str::trim).collect::<Vec<_>>().join("\n");
    let variables = serde_json::json!({"cluster_name": {"__ansible_vault": sealed}, "dns_etchosts": {"__ansible_unsafe": "{{ a }}"}});
    let rendered = with_password(site(&variables.to_string()), "sesame").rendered();
    assert_eq!(rendered.network.cluster_domain, "secret.test");
    assert_eq!(cache(&rendered).hosts.as_deref(), Some("{{ a }}\n"));
}

#[test]
fn a_blank_value_is_no_value() {
    let printed = |variables: &str| to_yaml(&site(variables).rendered().objects);
    for name in ["dns_etchosts", "upstream_dns_servers", "coredns_external_zones", "dns_cpu_limit", "doorstep_image"] {
        for blank in ["''", "[]", "{}", "false", ""] {
            assert_eq!(printed(&format!("{name}: {blank}")), printed(""), "{name}: {blank}");
        }
    }
}
