use doorstep_check::{Inquiry, Report};
use doorstep_server::Transport;
use doorstep_wire::Class;

use crate::*;

/// `query` is `NAME TYPE`.
fn explain(report: &Report, query: &str) -> String {
    assert_eq!(report.errors(), 0, "{}", messages(report));
    let (name, rtype) = query.split_once(' ').unwrap();
    let inquiry = Inquiry {
        name: name.parse().unwrap(),
        is_absolute: name.ends_with('.'),
        rtype: rtype.parse().unwrap(),
        class: Class::IN,
        client: [10, 0, 0, 9].into(),
        transport: Transport::Udp,
        server: None,
        namespace: "shop".into(),
    };
    report.explain(&inquiry).unwrap()
}

/// The directives that have their say, in order.
fn directives(story: &str) -> Vec<&str> {
    let rows = story.lines().filter(|line| line.starts_with("    ")).map(|line| line.split_whitespace());
    rows.filter_map(|mut words| words.next().filter(|place| place.contains(':')).and(words.next())).collect()
}

fn headings(story: &str) -> Vec<&str> {
    story.lines().filter(|line| line.starts_with(|c: char| c.is_ascii_digit())).collect()
}

#[test]
fn the_directives_come_in_the_order_of_the_target() {
    let lines = "forward . 192.0.2.1\ncache\nacl {\nallow\nblock type ANY\n}\nrewrite name a.test b.test";
    for (target, order) in [
        ("doorstep", ["block", "rewrite", "acl", "cache", "forward"]),
        ("coredns:1.14.7", ["block", "rewrite", "acl", "cache", "forward"]),
        ("coredns:1.14.6", ["block", "cache", "rewrite", "acl", "forward"]),
        ("coredns:1.11.3", ["block", "acl", "cache", "rewrite", "forward"]),
    ] {
        let story = explain(&check_lines(target, lines), "a.test A");
        let mut found = directives(&story);
        found.dedup();
        assert_eq!(found, order, "{story}");
        assert!(story.ends_with("Answered by `forward` at input:2, from 192.0.2.1:53."), "{story}");
    }
}

#[test]
fn an_answer_that_needs_no_network_is_shown() {
    let corefile = "test {\ncache\nrewrite name a.test b.test\nhosts /none {\n192.0.2.7 b.test\nfallthrough\n}\n\
        acl {\ndrop type MX\n}\n}";
    let report = check("", corefile);
    assert!(
        explain(&report, "a.test A")
            .ends_with("Answered by `hosts` at input:4: NOERROR.\n    a.test. 3600 A 192.0.2.7")
    );
    assert!(explain(&report, "c.test A").ends_with("No directive of the block answers: SERVFAIL."));
    assert!(explain(&report, "a.test MX").ends_with("dropped without a reply."));
    assert!(explain(&report, "a.example A").ends_with("No block takes the query: REFUSED."));
}

#[test]
fn views_and_the_longest_zone_pick_the_block() {
    let view = |network| {
        format!("a.test {{\nview pods {{\nexpr incidr(client_ip(), '{network}')\n}}\nwhoami\n}}\n. {{\nwhoami\n}}")
    };
    assert_eq!(directives(&explain(&check("", &view("10.0.0.0/8")), "x.a.test A")), ["block", "view", "whoami"]);
    assert!(explain(&check("", &view("192.0.2.0/24")), "x.a.test A").contains("`whoami` at input:8"));
}

#[test]
fn a_plugin_that_cannot_be_judged_is_owned_up_to() {
    let story = explain(&check_lines("coredns", "etcd\nwhoami"), "a.test A");
    assert_eq!(directives(&story), ["block", "etcd", "whoami"]);
}

#[test]
fn a_pods_name_goes_along_its_search_path_through_the_cache_into_coredns() {
    let report =
        check_inventory(&checker(""), "remove_default_searchdomains: true\nupstream_dns_servers: [192.0.2.53]");
    let story = explain(&report, "web A");
    let names =
        ["1. web.shop.svc.cluster.local. A", "2. web.svc.cluster.local. A", "3. web.cluster.local. A", "4. web. A"];
    assert_eq!(headings(&story), names);
    assert_eq!(story.matches("Answered by `kubernetes`").count(), 3, "{story}");
    assert!(story.ends_with("from 192.0.2.53:53."), "{story}");
    assert_eq!(headings(&explain(&report, "web. A")), ["1. web. A"]);
    assert_eq!(headings(&explain(&report, "a.b.c.d.e.f A"))[0], "1. a.b.c.d.e.f. A");
}

#[test]
fn the_search_ends_at_a_name_that_is_known_to_exist() {
    let report = check_inventory(&checker(""), "dns_etchosts: 192.0.2.7 db.svc.cluster.local");
    assert_eq!(headings(&explain(&report, "db A")).len(), 2);
}

#[test]
fn coredns_sees_the_question_that_the_cache_sends() {
    let report = check_inventory(&checker(""), "nodelocaldns_suppress_aaaa: true\ndoorstep_image: doorstep:0.1.0");
    let story = explain(&report, "web.shop.svc.cluster.local. AAAA");
    assert!(
        directives(&story).contains(&"no_aaaa") && story.contains("the zone . takes web.shop.svc.cluster.local. A\n")
    );
}

#[test]
fn f23_a_rewrite_in_coredns_is_not_on_the_way_of_an_outside_name() {
    let rewrite = "coredns_rewrite_block: rewrite name shop.example web.shop.svc.cluster.local\n";
    let report = check_inventory(&checker(""), rewrite);
    assert!(messages(&report).contains("coredns_rewrite_block"));
    let story = explain(&report, "shop.example. A");
    assert!(story.contains("the zone . takes") && !story.contains("coredns/Corefile"), "{story}");

    let zone = "nodelocaldns_external_zones: [{zones: [shop.example], nameservers: [10.233.0.3]}]";
    let story = explain(&check_inventory(&checker(""), &format!("{rewrite}{zone}")), "shop.example. A");
    assert!(story.lines().any(|line| line.contains("vars.yml:1") && line.contains("rewrite")), "{story}");
    assert!(story.contains("Answered by `kubernetes`"), "{story}");
}
