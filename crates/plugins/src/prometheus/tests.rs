use doorstep_server::HttpView;

use super::metrics_page;
use super::process::ip_counter;
use crate::testing::{Fixture, load, refusal};

fn scrape(corefile: &str) -> String {
    metrics_page(&HttpView { config: &load(corefile, &[]).config, stopping: false }).body
}

#[test]
fn queries_are_counted_under_their_zone() {
    let corefile = "counted.test {\nprometheus\nreload\nwhoami\n}";
    let fixture = Fixture::with_files(corefile, &[]);
    for query in ["a.counted.test A", "b.counted.test TYPE999 +tcp +do +from=[2001:db8::1]:77"] {
        fixture.ask(query);
    }
    let page = scrape(corefile).replace(r#"server="dns://:53",zone="counted.test.",view="""#, "ZONE");
    for line in [
        r#"coredns_dns_requests_total{ZONE,proto="udp",family="1",type="A"} 1"#,
        r#"coredns_dns_requests_total{ZONE,proto="tcp",family="2",type="other"} 1"#,
        r#"coredns_dns_do_requests_total{ZONE} 1"#,
        r#"coredns_dns_responses_total{ZONE,rcode="NOERROR",plugin="whoami"} 2"#,
        r#"coredns_dns_request_size_bytes_sum{ZONE,proto="udp"} 32"#,
        r#"coredns_plugin_enabled{ZONE,name="whoami"} 1"#,
    ] {
        assert!(page.lines().any(|found| found == line), "{line} is not in {page}");
    }
    assert!(!page.contains(r#"name="reload""#));
}

#[test]
fn only_blocks_with_prometheus_list_their_directives() {
    let page = scrape("listed.test {\nprometheus\nwhoami\n}\nunlisted.test {\nwhoami\n}");
    assert!(page.contains(r#"zone="listed.test.""#) && !page.contains(r#"zone="unlisted.test.""#));
}

#[test]
fn a_lookup_that_no_block_takes_counts_as_dropped() {
    let corefile = "alias.test:5301 {\nprometheus\ntemplate IN A {\nanswer \"{{ .Name }} 5 IN CNAME elsewhere.\"\n}\n}";
    assert_eq!(Fixture::with_files(corefile, &[]).ask("alias.test A").answer.len(), 1);
    let line =
        r#"coredns_dns_responses_total{server="dns://:5301",zone="dropped",view="",rcode="REFUSED",plugin=""} 1"#;
    assert!(scrape(corefile).lines().any(|found| found == line));
}

#[test]
fn the_process_has_all_nine_metrics_of_the_go_client() {
    assert_eq!(scrape(". {\nprometheus\n}").lines().filter(|line| line.starts_with("process_")).count(), 9);
    let netstat = "TcpExt: InOctets\nTcpExt: 9\nIpExt: InNoRoutes InOctets OutOctets\nIpExt: 0 11 22\n";
    assert_eq!(
        ["InOctets", "OutOctets", "Other"].map(|name| ip_counter(netstat, name)),
        [Some(11.0), Some(22.0), None]
    );
}

#[test]
fn mistakes_and_what_is_missing_are_refused_at_their_word() {
    for (line, word) in [("prometheus 9153", "9153"), ("prometheus {\ntls web.yml\n}", "tls")] {
        assert_eq!(refusal(line).0, word);
    }
}
