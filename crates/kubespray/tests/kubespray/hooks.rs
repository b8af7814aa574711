//! Where hooks go, and the way back from a Corefile to the inventory.

use doorstep_kubespray::Role;

use super::{block, cache, find, site, starting_with};

#[test]
fn hooks_open_their_blocks_in_both_caches() {
    let rendered = site(
        "enable_nodelocaldns_secondary: true\nnodelocaldns_cluster_zone_additional_configs: whoami\n\
         nodelocaldns_additional_configs: bufsize 1232\ncoredns_additional_configs: any",
    )
    .rendered();
    for role in [Role::Cache, Role::SecondCache] {
        assert_eq!(block(rendered.corefile(role).unwrap(), "cluster.local:53")[0], "whoami");
        assert_eq!(block(rendered.corefile(role).unwrap(), ".:53")[0], "bufsize 1232");
    }
    assert_eq!(block(rendered.corefile(Role::CoreDns).unwrap(), ".:53")[0], "any");
}

#[test]
fn a_hook_with_cache_replaces_its_blocks_own() {
    let rendered = site(
        "nodelocaldns_cluster_zone_additional_configs: cache 7\ncoredns_additional_configs: cache 9\n\
         nodelocaldns_additional_configs: |\n  # cache 8\n  log . {\n    cache\n  }\n",
    )
    .rendered();
    assert_eq!(starting_with(block(cache(&rendered), "cluster.local:53"), "cache"), ["cache 7"]);
    assert_eq!(starting_with(block(cache(&rendered), ".:53"), "cache"), ["cache 30"]);
    assert_eq!(starting_with(block(rendered.corefile(Role::CoreDns).unwrap(), ".:53"), "cache"), ["cache 9"]);
}

#[test]
fn each_word_leads_back_to_where_it_was_written() {
    let rendered = site(
        r#"# café
nodelocaldns_additional_configs: |
  {% if true %}
  log first
  {% endif %}
  log second {{ cluster_name }}
nodelocaldns_cluster_zone_additional_configs: "{{ shared }}"
shared: |
  log same
  log same
  log last
dns_upstream_forward_extra_opts:
  policy: random
  max_fails: 7
nodelocaldns_external_zones:
  - zones: [corp.example]
    nameservers: [192.0.2.1, 192.0.2.2]
    rewrite:
      - name a.corp.example b.corp.example
"#,
    )
    .rendered();
    for (word, variable, line, written) in [
        ("first", "nodelocaldns_additional_configs", 4, "first"),
        ("second", "nodelocaldns_additional_configs", 6, "second"),
        ("same\n    log last", "nodelocaldns_cluster_zone_additional_configs", 10, "same"),
        ("max_fails", "dns_upstream_forward_extra_opts", 14, "max_fails"),
        ("192.0.2.2", "nodelocaldns_external_zones", 17, "192.0.2.2"),
        ("forward . 192.0.2.1", "nodelocaldns_external_zones", 17, "192.0.2.1"),
        ("b.corp.example", "nodelocaldns_external_zones", 19, "b.corp.example"),
    ] {
        let origin = cache(&rendered).origin(&find(cache(&rendered), word).unwrap()).unwrap();
        assert_eq!((origin.variable, origin.span.line(), origin.span.text()), (variable, line, written), "{word}");
    }
    assert_eq!(cache(&rendered).origin(&find(cache(&rendered), "success 9984").unwrap()), None);
}

#[test]
fn f23_the_hosts_directive_is_traced_to_dns_etchosts() {
    let rendered = site("\ndns_etchosts: 192.0.2.1 a.test").rendered();
    let fault = cache(&rendered).relocate(find(cache(&rendered), "hosts").unwrap().error("unknown"));
    assert_eq!((fault.span.line(), fault.message.as_str()), (2, "dns_etchosts: unknown"));
}

#[test]
fn a_hook_cannot_leave_its_block() {
    let hook = |text: &str| site(&format!("nodelocaldns_additional_configs: |\n  log\n  {text}\n"));
    for (text, words) in
        [("}\n  evil.test {", "closes nothing"), ("log {", "never closed"), ("log \"a", "quote"), ("log{", "space")]
    {
        hook(text).refused(&["k8s_cluster.yml:3", "nodelocaldns_additional_configs", words]);
    }
    assert!(!cache(&hook("log {").outcome().rendered.unwrap()).source.text().contains("log"));
}
