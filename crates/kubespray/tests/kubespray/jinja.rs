//! Values that hold Jinja.

use serde_json::json;

use super::{cache, site};

const VARIABLES: &str = r#"
site: {zone: z}
dangling: "{{ missing }}"
number: 4
computed: "{{ number + 1 }}"
scalars: [010, 0x1f, 1:30, 1e3, 1.5e+3, y, Off, 1_000, ~, "1", !!str 2, 1.2.3]
"#;

fn printed(expression: &str) -> String {
    let extra = json!({"dns_etchosts": format!("<{{{{ {expression} }}}}>")});
    let rendered = site(VARIABLES).extra(&extra.to_string()).rendered();
    cache(&rendered).hosts.as_deref().unwrap().trim_start_matches('<').trim_end_matches(">\n").to_owned()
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
