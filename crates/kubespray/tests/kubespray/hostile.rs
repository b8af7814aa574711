//! Input that is meant to run away, to crash the reader, or to leave its field.

use doorstep_kubespray::to_yaml;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::{HOSTS, Site, object, site};

fn ladder(first: &str, rungs: usize, rung: impl Fn(usize, usize) -> String) -> String {
    (1..=rungs).fold(format!("{first}\n"), |text, level| text + &rung(level, level - 1) + "\n")
}

#[track_caller]
fn runs_away(site: Site, words: &str) {
    let faults = site.outcome().diagnostics;
    assert!(faults.first().is_some_and(|fault| fault.is_error() && fault.message.contains(words)), "{faults:?}");
    assert_eq!(faults.len(), 1, "{faults:?}");
}

#[test]
fn cycles_are_named() {
    site("cluster_name: '{{ a }}'\na: 'x{{ dns_domain }}'").refused(&["dns_domain -> cluster_name -> a -> dns_domain"]);
    site("upstream_dns_servers: \"{{ upstream_dns_servers | default([]) }}\"").refused(&["refers to itself"]);
    site("a: &a [*a]").refused(&["its own anchor"]);
    site("").file("hosts", format!("{HOSTS}[a:children]\nb\n[b:children]\na\n")).refused(&["own children"]);
    let looped = site("").file("group_vars/all/a.yml", "");
    std::os::unix::fs::symlink(".", looped.folder.path().join("group_vars/all/again")).unwrap();
    looped.refused(&["link"]);
}

#[test]
fn bombs_are_refused() {
    runs_away(site(&ladder("a0: &a0 x", 40, |n, m| format!("a{n}: &a{n} [*a{m}, *a{m}]"))), "aliases");
    runs_away(site(&ladder("a0: &a0 x", 99, |n, m| format!("a{n}: &a{n} [*a{m}]"))), "nested");
    runs_away(site(&format!("a: {}", "[".repeat(100_000))), "");
    runs_away(site("").file("hosts", "[kube_control_plane]\na[0:999999][0:999999]\n"), "more than");
    let needed = |rung: fn(usize, usize) -> String| site(&ladder("dns_etchosts: '{{ a35 }}'\na0: x", 35, rung));
    runs_away(needed(|n, m| format!("a{n}: '{{{{ a{m} }}}}{{{{ a{m} }}}}'")), "");
    runs_away(needed(|n, m| format!("a{n}: ['{{{{ a{m} }}}}', '{{{{ a{m} }}}}']")), "");
    runs_away(site(&ladder("dns_etchosts: '{{ a99 }}'\na0: x", 99, |n, m| format!("a{n}: 'x{{{{ a{m} }}}}'"))), "deep");
    runs_away(site("dns_etchosts: \"{{ 'x' * 2000000 }}\"\nenable_nodelocaldns: false"), "ConfigMap");
}

#[test]
fn runaway_jinja_is_stopped() {
    for template in [
        "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}",
        "{{ 'x' * 99999999 }}",
        "{{ [1] * 99999999 }}",
        "{{ range(9999) | product(range(9999)) }}",
        "{{ ('x' * 99999) | regex_replace('', 'x' * 99999) }}",
        "{% set n = namespace(a=[]) %}{% for i in range(60) %}{% set n.a = [n.a, n.a] %}{% endfor %}{{ n.a | flatten }}",
        "{% set n = namespace(a=[]) %}{% for i in range(99999) %}{% set n.a = [n.a] %}{% endfor %}{{ n.a }}",
    ] {
        runs_away(site("").extra(&json!({"dns_etchosts": template}).to_string()), "too many Jinja steps");
    }
    runs_away(site("dns_etchosts: '{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}'"), "recursion");
    let each = "{% for a in range(99999) %}{% endfor %}{{ nope }}";
    runs_away(
        site(&format!("dns_etchosts: '{{{{ a | length }}}}{{{{ a[-1] }}}}'\na: [&b '{each}'{}]", ", *b".repeat(999))),
        "too many",
    );
}

#[test]
fn no_value_leaves_its_field() {
    for variable in [
        "cluster_name",
        "nodelocaldns_ip",
        "nodelocaldns_cpu_requests",
        "nodelocaldns_image_tag",
        "nodelocaldns_ds_nodeselector",
        "doorstep_image",
        "coredns_svc_name",
        "coredns_kubernetes_extra_domains",
        "dns_cores_per_replica",
        "k8s_image_pull_policy",
        "serial",
    ] {
        site("").extra(&json!({variable: "1\"\n}\n---\nhostPID: true"}).to_string()).refused(&[]);
    }
    site("upstream_dns_servers: [\"192.0.2.1\\nwhoami\"]").refused(&["line breaks"]);
    site("dns_upstream_forward_extra_opts: {policy: \"random\\n}\\nwhoami {\"}").refused(&["closes nothing"]);
}

fn pieces(of: &'static [&str]) -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(of), 0..14).prop_map(|pieces| pieces.concat())
}

const YAML: &[&str] = &[
    "\n",
    "\r",
    " ",
    "  ",
    "\t",
    "a",
    "é",
    "dns_etchosts: ",
    ": ",
    "- ",
    "? ",
    "[",
    "]",
    "{",
    "}",
    ",",
    "&a ",
    "*a",
    "<<: ",
    "|",
    ">",
    "!vault ",
    "!unsafe ",
    "'",
    "\"",
    "\\",
    "#",
    "---",
    "yes",
    "0",
    "1:3",
    "\u{85}",
    "\u{2028}",
    "\u{feff}",
];
const JINJA: &[&str] = &[
    "{{ ",
    " }}",
    "{% ",
    " %}",
    "raw",
    "\n",
    "a",
    "é",
    ".",
    "[",
    "]",
    "(",
    ")",
    "'",
    "'\\1é'",
    " | ",
    "default",
    " is defined",
    "0",
    "-1",
    "'::/0'",
    "ipsubnet(",
    "128,",
    "ansible.builtin.",
    "groups",
    "hostvars",
    "{",
    "}",
    "\"",
    "#",
];
const INI: &[&str] =
    &["\n", " ", "[", "]", ":", "vars", "children", "a", "é", "cp", "=", "'", "\"", "\\", "#", "0", "9", "{", "(", ","];

proptest! {
    #![proptest_config(ProptestConfig { cases: 150, rng_seed: RngSeed::Fixed(53), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_input_causes_a_panic(yaml in pieces(YAML), jinja in pieces(JINJA), ini in pieces(INI)) {
        let extra = json!({"nodelocaldns_additional_configs": format!("{{{{ {jinja} }}}}"), "coredns_rewrite_block": jinja});
        for site in [site(&yaml), site("").extra(&extra.to_string()), site("").file("hosts", format!("{HOSTS}{ini}")), site("").extra(&ini)] {
            site.outcome().diagnostics.iter().for_each(|diagnostic| drop(diagnostic.render(false)));
        }
    }

    /// The printed Deployment is read back as the value of a variable.
    #[test]
    fn any_text_is_printed_as_itself(text in pieces(YAML)) {
        let mut rendered = site("").rendered();
        rendered.objects.truncate(1);
        let affinity = json!({"list": [text, [format!("{text}\n")]], "map": {text.clone(): {"a": format!("a\n{text}\n")}}});
        rendered.objects[0].json = json!({"coredns_affinity": affinity});
        let printed = to_yaml(&rendered.objects).replacen("coredns_affinity:", "coredns_affinity: !unsafe", 1);
        let again = site(&printed).rendered();
        prop_assert_eq!(&object(&again, "Deployment", "coredns")["spec"]["template"]["spec"]["affinity"], &affinity);
    }
}
