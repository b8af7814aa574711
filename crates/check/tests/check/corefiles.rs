use doorstep_check::Checker;
use doorstep_corefile::Source;

use crate::*;

#[test]
fn all_faults_come_at_once_in_the_order_of_the_text() {
    let report = check("", "a.test {\ncahce\nbufsize 9\nwhoami\n}\nb.test {\nforward\nacl {\ndeny\n}\n}");
    assert_eq!(findings(&report), ["error 2 cahce", "error 3 9", "error 7 forward", "error 9 deny"]);
    let json = report.to_json();
    assert_eq!((&json["errors"], &json["checked"][0]["target"]), (&4.into(), &"doorstep".into()));
    assert_eq!((&json["diagnostics"][1]["line"], &json["diagnostics"][1]["column"]), (&3.into(), &9.into()));
    assert_eq!(json["diagnostics"][0]["help"], "did you mean `cache`?");
}

#[test]
fn f22_a_brace_without_a_space_is_blamed_on_its_own_line() {
    let report = check_lines("", "hosts f example.com{\nfallthrough\n}\nforward . 192.0.2.1");
    assert_eq!(findings(&report), ["error 2 {"]);
    assert!(messages(&report).contains("space"));
}

#[test]
fn f15_nxdomain_for_aaaa_gets_a_warning_for_every_target() {
    for target in ["node-cache", "coredns", "doorstep"] {
        let report = check_lines(target, "template ANY AAAA {\nrcode NXDOMAIN\n}\nforward . 192.0.2.1");
        assert_eq!(findings(&report), ["warning 3 NXDOMAIN"]);
        assert!(messages(&report).contains("NOERROR"));
    }
}

#[test]
fn what_only_the_node_knows_is_no_fault() {
    let corefile = "__PILLAR__DNS__DOMAIN__:53 {\nbind __PILLAR__LOCAL__DNS__ 169.254.20.10\n\
        forward . {$DOORSTEP_TEST_UNSET} __PILLAR__CLUSTER__DNS__ /etc/resolv.conf\n}";
    for target in ["node-cache:1.23.1", "doorstep"] {
        assert_eq!(findings(&check(target, corefile)), NONE);
    }
}

#[test]
fn an_empty_input_is_an_error() {
    assert_eq!(check("", "# nothing\n").errors(), 1);
}

#[test]
fn a_declared_plugin_is_let_through_and_its_neighbours_are_not() {
    for target in ["node-cache", "coredns", "doorstep"] {
        let source = Source::new("input", ". {\nalternate NXDOMAIN . 192.0.2.1 {\nx\n}\nbufsize 1\n}");
        assert_eq!(findings(&checker(target).text(&source)), ["error 2 alternate", "error 5 1"]);
        let declared = Checker { declared: vec!["alternate".into()], ..checker(target) };
        assert_eq!(findings(&declared.text(&source)), ["error 5 1"]);
    }
}

#[test]
fn what_loads_but_cannot_work_is_warned_of() {
    for (corefile, finding) in [
        ("a.test {\ncache\n}", "warning 1 a.test"),
        ("No resources found", "warning 1 No"),
        (". {\nwhoami\n}\ncache 30\nerrors", "warning 4 cache"),
        ("a.test,b.test {\nwhoami\n}", "warning 1 a.test,b.test"),
        ("*.a.test {\nwhoami\n}", "warning 1 *.a.test"),
        ("127.0.0.1:53 {\nwhoami\n}", "warning 1 127.0.0.1:53"),
        ("bücher.test {\nwhoami\n}", "warning 1 bücher.test"),
        (". {\nforward . 192.0.2.1#5353\n}", "warning 2 #5353"),
        (".:53 {\nbind 169.254.25.10\nforward . 169.254.25.10\n}", "warning 3 169.254.25.10"),
        (".:5353 {\nforward . 127.0.0.1:5353\n}", "warning 2 127.0.0.1:5353"),
        ("a.test {\nforward b.test 192.0.2.1\n}", "warning 2 b.test"),
        (". {\nno_aaaa\ntemplate IN AAAA\nwhoami\n}", "warning 3 AAAA"),
    ] {
        assert_eq!(findings(&check("", corefile)), [finding]);
    }
    for corefile in [
        "local 10.0.0.0/8 {\nwhoami\n}",
        ".:53 {\nhealth\n}",
        ".:53 {\nforward . 127.0.0.1:5353\n}",
        "test {\nforward a.test 192.0.2.1\n}",
    ] {
        assert_eq!(findings(&check("", corefile)), NONE);
    }
}

#[test]
fn a_flood_of_faults_is_cut_short() {
    let report = check_lines("", &"nonsense\n".repeat(5000));
    assert_eq!(report.errors(), 201);
    assert!(messages(&report).contains("4800 more"));
}
