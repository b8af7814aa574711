//! Values that hold Jinja.

use serde_json::json;

use super::{block, cache, site, starting_with};

const VARIABLES: &str = r#"
site: {zone: z}
dangling: "{{ missing }}"
number: 4
lines: "a\nb\n"
computed: "{{ number + 1 }}"
scalars: [010, 0x1f, 1:30, 1e3, 1.5e+3, y, Off, 1_000, ~, "1", !!str 2, 1.2.3]
"#;

fn printed(expression: &str) -> String {
    let extra = json!({"dns_etchosts": format!("<{{{{ {expression} }}}}>")});
    let rendered = site(VARIABLES).extra(&extra.to_string()).rendered();
    cache(&rendered).hosts.as_deref().unwrap().strip_prefix('<').unwrap().strip_suffix(">\n").unwrap().to_owned()
}

#[test]
fn expressions_give_what_ansible_gives() {
    for line in include_str!("expressions.txt").lines().skip(1) {
        let (expression, expected) = line.split_once("  =>").unwrap();
        assert_eq!(printed(expression), expected.trim(), "{expression}");
    }
}

#[test]
fn scalars_are_yaml_1_1() {
    assert_eq!(printed("scalars"), "[8, 31, 90, '1e3', 1500.0, 'y', False, 1000, None, '1', '2', '1.2.3']");
}

#[test]
fn what_is_not_needed_may_be_broken() {
    let variables =
        "a: '{{ a }}'\nb: '{{ oops'\nsite: {name: fine.test, key: '{{ nope }}'}\ncluster_name: '{{ site.name }}'";
    assert_eq!(site(variables).domain(), "fine.test");
}

#[test]
fn a_failure_is_reported_where_it_was_written() {
    let chain = "cluster_name: '{{ a }}.test'\na: 'x{{ b }}'\nb: 'x{{ nope }}'";
    site(chain).refused(&["k8s_cluster.yml:3", "dns_domain", "nope"]);
    site("cluster_name: \"{{ a | default('x') }}{{ nope }}\"\na: '{{ other }}'")
        .refused(&["k8s_cluster.yml:1", "nope"]);
    site("cluster_name: \"{{ nope }}{{ a | default('x') }}\"\na: '{{ other }}'")
        .refused(&["k8s_cluster.yml:1", "nope"]);
    site("dns_etchosts: |\n  one\n  {{ two }}\n").refused(&["k8s_cluster.yml:3", "dns_etchosts", "two"]);
    site("dns_etchosts: '{% for x in nope %}{% endfor %}'").refused(&["nope"]);
    site("a: ['{{ 1 | nope }}']\ndns_etchosts: \"{{ a | join(' ') }}\"").refused(&["k8s_cluster.yml:1", "nope"]);
    site("\nkube_version: 1.20.1").refused(&["k8s_cluster.yml:2", "--kubespray"]);
}

#[test]
fn what_only_ansible_can_know_is_refused_by_name() {
    site("cluster_name: \"{{ ansible_fqdn | default('x') }}\"").refused(&["ansible_fqdn", "-e"]);
    for name in ["ansible_ens3", "ansible_play_hosts", "main_ip", "playbook_dir"] {
        site(&format!("cluster_name: \"{{{{ {name} | default('x') }}}}\"")).refused(&[name, "-e"]);
    }
    assert_eq!(printed("ansible_user | default('x')"), "x");
    site("cluster_name: \"{{ lookup('pipe', 'hostname') }}\"").refused(&["pipe", "-e"]);
    site("cluster_name: \"{{ 'x' | password_hash }}\"").refused(&["password_hash"]);
}

#[test]
fn a_loop_over_five_thousand_hosts_fits_the_limits() {
    let variables = r#"
label: "{{ inventory_hostname | regex_replace('\\d+', 'N') }}"
dns_etchosts: |
  {% for host in groups.kube_node %}
  {{ '10.0.0.0/16' | ansible.utils.nthhost(loop.index) }} {{ host }} {{ hostvars[host].label }}
  {% endfor %}
"#;
    let rendered = site(variables).file("hosts", "[kube_control_plane]\ncp\n[kube_node]\nw[1:5000]\n").rendered();
    assert_eq!(cache(&rendered).hosts.as_deref().unwrap().lines().last(), Some("10.0.19.136 w5000 wN"));
}

#[test]
fn a_template_builds_a_list_in_a_loop() {
    for built in [
        "{% set all = [] %}{% for h in groups.all %}{% set _ = all.append('10.0.0.%d' | format(loop.index)) %}{% endfor %}{{ all }}",
        "{%- set all = ['10.0.0.1'] -%} {{ all.extend(['10.0.0.2']) }}{{ all }}",
        "{% set all = {'10.0.0.1': 0} %}{{ all.update({'10.0.0.2': 0}) }}{{ all.keys() | list }}",
        "{% set all = ['10.0.0.1'] %}{% set same = all %}{{ same.append('10.0.0.2') }}{{ all }}",
        "{% set all = [] %}{% set a = ['10.0.0.1'] %}{{ all.extend(a) }}{{ a.append('10.0.0.2') }}{{ all + a[1:] }}",
        r#"[{% for n in [1, 2] %}"10.0.0.{{ n }}",{% endfor %}]"#,
    ] {
        let rendered = site(&json!({"upstream_dns_servers": built}).to_string()).rendered();
        assert_eq!(starting_with(block(cache(&rendered), ".:53"), "forward"), ["forward . 10.0.0.1 10.0.0.2"]);
    }
    let doubling = "{% set a = [1] %}{% for _ in range(99) %}{{ a.extend(a) }}{% endfor %}";
    site(&json!({"dns_etchosts": doubling}).to_string()).refused(&["too many"]);
}

#[test]
fn a_change_that_the_holder_of_a_list_would_miss_is_refused() {
    for holding in ["{{ list.append(a) }}", "{{ map.update({'k': [a]}) }}", "{{ a.append(a) }}"] {
        let text = ["{% set list = [] %}{% set map = {} %}{% set a = [] %}", holding, "{{ a.append(1) }}"].concat();
        site(&json!({"dns_etchosts": text}).to_string()).refused(&["filled before"]);
    }
}

#[test]
fn printed_json_becomes_data() {
    let variables = r#"dns_extra_tolerations: '[{"a": {{ 1 }}, "b": true, "c": null}]'"#;
    let rendered = site(variables).rendered();
    let tolerations = &super::object(&rendered, "Deployment", "coredns")["spec"]["template"]["spec"]["tolerations"];
    assert_eq!(tolerations[1], json!({"a": 1, "b": true, "c": null}));
}

#[test]
fn a_template_file_is_evaluated_and_blamed() {
    let with =
        |text| site("dns_etchosts: \"{{ lookup('template', inventory_dir ~ '/.hosts.j2') }}\"").file(".hosts.j2", text);
    let rendered = with(r"192.0.2.1{{ '\t' }}a.{{ dns_domain }}").rendered();
    assert_eq!(cache(&rendered).hosts.as_deref(), Some("192.0.2.1\ta.cluster.local\n"));
    with("\n{{ nope }}").refused(&[".hosts.j2:2", "nope"]);
    with("{{ lookup('template', inventory_dir ~ '/.hosts.j2') }}").refused(&["refers to itself"]);
}

#[test]
fn kubesprays_network_defaults_are_defined() {
    assert_eq!(printed("kube_pods_subnet | default('x')"), "10.233.64.0/18");
    assert_eq!(
        printed("kube_apiserver_ip ~ ' ' ~ apiserver_loadbalancer_domain_name | d('x')"),
        "10.233.0.1 localhost"
    );
}
