use doorstep_check::Checker;
use doorstep_kubespray::{Role, to_yaml};

use crate::*;

#[test]
fn the_defaults_and_each_switch_give_no_finding_before_or_after_rendering() {
    let switch = "nodelocaldns_suppress_aaaa: true\nenable_nodelocaldns_secondary: true\nsearchdomains: [corp.test]\n\
        dns_etchosts: 192.0.2.1 a.corp.test\n";
    for variables in
        ["", switch, &format!("{switch}doorstep_image: doorstep:0.1.0\ndoorstep_cluster_image: doorstep:0.1.0")]
    {
        let report = check_inventory(&checker(""), variables);
        assert_eq!(messages(&report), "");
        let manifests = check("", &to_yaml(report.rendered.as_ref().unwrap().objects.iter()));
        assert_eq!((manifests.errors(), manifests.checked().count()), (0, report.checked().count()));
    }
}

#[test]
fn a_fault_in_a_hook_is_reported_once_at_its_word_with_its_variable() {
    let variables = "enable_nodelocaldns_secondary: true\nnodelocaldns_additional_configs: |\n  bufsize 1\n  local\n";
    let report = check_inventory(&checker(""), variables);
    assert_eq!(findings(&report), ["error 3 1", "error 4 local"]);
    assert!(report.diagnostics.iter().all(|found| found.message.starts_with("nodelocaldns_additional_configs: ")));
    assert!(report.diagnostics.iter().all(|found| found.span.source().name().ends_with("vars.yml")));
}

#[test]
fn a_clash_with_kubesprays_own_line_is_blamed_on_the_users() {
    let zone = "nodelocaldns_external_zones:\n- zones: [in-addr.arpa]\n  nameservers: [192.0.2.53]\n";
    for (variables, line) in [(zone, 2), ("coredns_additional_configs: |\n  nsid\n  prometheus :9000\n", 3)] {
        let report = check_inventory(&checker(""), variables);
        let places: Vec<_> = report.diagnostics.iter().map(|found| found.span.to_string()).collect();
        assert!(matches!(&places[..], [only] if only.ends_with(&format!("vars.yml:{line}"))), "{}", messages(&report));
    }
}

#[test]
fn f23_dns_etchosts_is_named_when_the_image_lacks_hosts() {
    let report = check_inventory(&checker(""), "nodelocaldns_version: 1.16.0\ndns_etchosts: 192.0.2.1 a.test\n");
    assert!(report.errors() > 0);
    assert!(report.diagnostics.iter().all(|found| !found.is_error() || found.message.starts_with("dns_etchosts: ")));
}

#[test]
fn a_bad_line_of_dns_etchosts_is_found_in_the_inventory() {
    let report = check_inventory(&checker(""), "dns_etchosts: |\n  192.0.2.1 a.test\n  192.0.2.256 b.test\n");
    assert_eq!(findings(&report), ["warning 3 192.0.2.256"]);
}

#[test]
fn doorsteps_image_allows_its_directives_and_the_standby_goes_without_them() {
    let hook = "nodelocaldns_additional_configs: |\n  local\n  bufsize 1232\n";
    let report = check_inventory(&checker(""), &format!("doorstep_image: doorstep:0.1.0\n{hook}"));
    assert_eq!(messages(&report), "");
    let corefiles = &report.rendered.as_ref().unwrap().corefiles;
    for corefile in corefiles.iter().filter(|corefile| corefile.role == Role::Cache) {
        let has = |line| corefile.source.text().lines().any(|written| written.trim() == line);
        assert_eq!((has("local"), has("bufsize 1232")), (!corefile.standby, true));
    }
    let custom = Checker { declared: vec!["local".into()], ..checker("") };
    assert_eq!(messages(&check_inventory(&custom, hook)), "");
}

#[test]
fn a_chosen_target_is_for_the_corefiles_of_its_program() {
    let report = check_inventory(&checker("node-cache:1.26.8"), "coredns_version: 1.12.1");
    assert_eq!(targets(&report), ["nodelocaldns/Corefile node-cache:1.26.8", "coredns/Corefile coredns:1.12.1"]);
}

#[test]
fn a_clash_with_kubesprays_own_line_says_which_of_the_two_wins() {
    let report = check_inventory(&checker(""), "\nnodelocaldns_additional_configs: forward . 192.0.2.1");
    assert_eq!(findings(&report), ["warning 2 forward"]);
    assert!(messages(&report).contains("vars.yml:2 takes all of these names first"), "{}", messages(&report));
}

#[test]
fn a_server_block_in_a_hook_is_sent_to_the_external_zones() {
    let report = check_inventory(&checker(""), "coredns_additional_configs: |\n  a.test:53 {\n    whoami\n  }");
    assert_eq!(findings(&report), ["error 2 a.test:53"]);
    assert!(messages(&report).contains("coredns_external_zones"));
}
