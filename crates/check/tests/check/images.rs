use doorstep_check::Target;

use crate::*;

#[test]
fn a_feature_is_refused_up_to_the_release_before_its_own() {
    for (lines, word, before, since) in [
        ("forward . 192.0.2.1 {\nnext NXDOMAIN\n}", "next", "coredns:1.11.3", "coredns:1.11.4"),
        ("forward . 192.0.2.1 {\nfailover REFUSED\n}", "failover", "node-cache:1.26.5", "node-cache:1.26.6"),
        ("forward . tls://192.0.2.1%dns.test", "tls://192.0.2.1%dns.test", "coredns:1.13.1", "coredns:1.13.2"),
        ("forward . dns.test", "dns.test", "coredns:1.14.3", "coredns:1.14.4"),
        ("forward . https://192.0.2.1", "https://192.0.2.1", "node-cache", "coredns"),
        ("multisocket 2", "multisocket", "coredns:v1.11.4-eksbuild.2", "coredns:1.12"),
        ("timeouts {\nidle 5s\n}", "timeouts", "node-cache:1.26.7", "node-cache"),
        ("cache {\nserve_stale 1h verify 1s\n}", "1s", "coredns:1.14.3", "coredns:1.14.4"),
        ("cache {\nserve_stale 1h immediate 30s\n}", "30s", "coredns:1.14.6", "coredns"),
        ("rewrite stop rcode a.test SERVFAIL NOERROR", "rcode", "node-cache:1.23.1", "node-cache:1.24.0"),
        ("errors {\nconsolidate 1m x warning show_first\n}", "show_first", "node-cache", "coredns:1.14.0"),
        ("reload 10s 0s", "0s", "coredns:1.14.1", "coredns:1.14.2"),
        ("header {\nset ra\n}", "set", "coredns:1.12.4", "coredns:1.12.3"),
        ("loop {\n}", "{", "node-cache", "doorstep"),
        ("forward . [fd00::1]", "[fd00::1]", "coredns:1.14.1", "coredns:1.14.2"),
        ("forward . tls://[fd00::1]", "tls://[fd00::1]", "coredns:1.14.1", "coredns:1.14.2"),
        ("acl {\nblock type TYPE65\n}", "TYPE65", "coredns", "doorstep"),
        ("hosts {\nfallthrough\n192.0.2.1 a.test\n}", "192.0.2.1", "coredns", "doorstep"),
        ("bind 192.0.2.1\nbind 192.0.2.1", "192.0.2.1", "node-cache", "doorstep"),
        ("whoami\n}\n:5353 {", ":5353", "registry.example:5000/coredns/coredns:v1.12.0", "doorstep"),
        ("rewrite name suffix .a .b {\nanswer auto\n}", "answer", "coredns", "doorstep"),
        ("rewrite name exact a b answer name auto", "auto", "node-cache", "doorstep"),
        ("rewrite name regex (a) {0}.{1}.b answer auto", "{0}.{1}.b", "coredns", "doorstep"),
        ("rewrite name regex (a) {0}.b answer name b {0}.a", "{0}.a", "coredns", "doorstep"),
        ("rewrite name a *.b", "*.b", "coredns", "doorstep"),
        ("rewrite type TYPE65 A", "TYPE65", "coredns", "doorstep"),
        ("no_aaaa", "no_aaaa", "coredns", "doorstep"),
        ("local", "local", "node-cache", "coredns"),
        ("view v {\nexpr trimSuffix(name())=='a'\n}", "trimSuffix(name())=='a'", "doorstep", "coredns"),
        ("dnssec", "dnssec", "doorstep", "coredns"),
        ("prometheus {\ntls config.yml\n}", "tls", "doorstep", "coredns"),
        ("template IN A {\nanswer \"{{ js 1 }}\"\n}", "\"{{ js 1 }}\"", "doorstep", "node-cache"),
    ] {
        let lines = format!("{lines}\nwhoami");
        let refused = check_lines(before, &lines);
        let words: Vec<_> = refused.diagnostics.iter().map(|found| (found.is_error(), found.span.text())).collect();
        assert_eq!(words, [(true, word)], "{before}");
        let accepted = check_lines(since, &lines);
        assert_eq!(accepted.errors(), 0, "{}", messages(&accepted));
    }
}

#[test]
fn the_remedy_names_the_release_of_the_same_image() {
    let report = check_lines("node-cache:1.25.0", "forward . 192.0.2.1 {\nfailfast_all_unhealthy_upstreams\n}");
    assert!(
        messages(&report).contains("node-cache 1.25.0 has no option")
            && messages(&report).contains("node-cache 1.26.5")
    );
}

#[test]
fn a_brace_on_an_options_line_is_judged_as_the_image_reads_it() {
    for (line, stock) in [
        ("forward . 192.0.2.1 { force_tcp }", &["error 2 }"][..]),
        ("forward . 192.0.2.1 { max_fails 3 }", &[]),
        ("template IN A { fallthrough }", &["warning 2 }"]),
        ("template IN A { fallthrough }\ntemplate IN AAAA", &["error 2 }"]),
        ("forward . 192.0.2.1 { except a.test }\nforward . 192.0.2.2", &["error 2 }"]),
        ("forward . 192.0.2.1 { max_fails 3 policy random }", &[]),
        ("forward . 192.0.2.1 { max_fails 3 force_tcp }", &["error 2 }"]),
        ("cache { success 5000 60 5 }\nwhoami", &[]),
        ("rewrite { name a.test b.test }\nwhoami", &[]),
    ] {
        assert_eq!(findings(&check_lines("coredns", line)), stock);
        assert_eq!(findings(&check_lines("doorstep", line)), NONE);
    }
}

#[test]
fn other_transports_pass_for_coredns_and_their_blocks_are_still_checked() {
    let corefile = ". tls://. {\ntls cert key\nwhoami\n}\nquic://. {\nbufsize 1\ntls cert key\nwhoami\n}";
    assert_eq!(findings(&check("coredns", corefile)), ["error 6 1"]);
    let own = ["error 1 tls://.", "error 2 tls", "error 5 quic://.", "error 7 tls"];
    assert_eq!(findings(&check("doorstep", corefile)), own);
}

#[test]
fn warnings_depend_on_the_image() {
    assert_eq!(findings(&check_lines("coredns", "pprof\ntrace")), NONE);
    assert_eq!(check_lines("doorstep", "pprof\ntrace").warnings(), 2);
    assert_eq!(check_lines("coredns:1.8.6", "whoami").warnings(), 1);
    assert_eq!(findings(&check("node-cache", "Corp.test {\nwhoami\n}")), ["warning 1 Corp.test"]);
    assert_eq!(findings(&check("coredns:1.14.7", "Corp.test {\nwhoami\n}")), NONE);
    let guarded = "acl {\nblock net 10.0.0.0/8\n}\ncache\nwhoami";
    let warnings = ["1.14.1", "1.14.2", "1.14.6", "1.14.7"]
        .map(|version| check_lines(&format!("coredns:{version}"), guarded).warnings());
    assert_eq!(warnings, [0, 1, 1, 0]);
}

#[test]
fn a_real_fault_stays_one_whatever_its_message_says() {
    assert_eq!(findings(&check_lines("coredns", "forward . 192.0.2.1 {\npolicy `Doorstep\n}")), ["error 3 `Doorstep"]);
    assert_eq!(findings(&check_lines("coredns", "rewrite ttl regex \\pL 30\nwhoami")), ["warning 2 \\pL"]);
    assert_eq!(findings(&check_lines("coredns", "rewrite ttl regex (a 30\nwhoami")), ["error 2 (a"]);
}

#[test]
fn a_wrong_target_is_refused() {
    for text in ["bind9", "coredns:", "coredns:latest", "coredns:1"] {
        assert!(text.parse::<Target>().is_err(), "{text}");
    }
}

#[test]
fn an_older_image_needs_a_view_above_the_plain_block() {
    let (plain, viewed) = (". {\nwhoami\n}\n", ". {\nview a {\nexpr true\n}\nwhoami\n}\n");
    assert!(findings(&check("coredns:1.14.2", &[plain, viewed].concat())).contains(&"error 5 view".into()));
    assert_eq!(check("coredns:1.14.3", &[plain, viewed].concat()).errors(), 0);
    assert_eq!(findings(&check("coredns:1.14.2", &[viewed, plain].concat())), NONE);
}
