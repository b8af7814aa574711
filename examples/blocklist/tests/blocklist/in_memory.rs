//! The directive in a server with no socket.

use doorstep::plugin::corefile::Diagnostic;
use doorstep::plugin::testing::{Fixture, asked, diagnose, upstream};
use doorstep::plugin::wire::OptionCode;
use doorstep_blocklist::registry;

fn corefile(directive: &str) -> String {
    format!(". {{\n{directive}\nmock\n}}")
}

fn serve(directive: &str, files: &[(&str, &str)]) -> Fixture {
    upstream(|_, _| {});
    Fixture::serve(registry(), &corefile(directive), files)
}

fn faults(directive: &str, list: &str) -> Vec<Diagnostic> {
    diagnose(registry(), &corefile(directive), &[("ads", list)])
}

/// Those of `names` that get NXDOMAIN.
fn blocked(server: &Fixture, names: &str) -> String {
    let is_blocked = |name: &&str| server.ask(&format!("{name} A")).rcode == "NXDOMAIN";
    names.split(' ').filter(is_blocked).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_domain_is_blocked_with_its_subdomains_and_never_asked_for() {
    let server = serve("blocklist {\nblock Ads.test zip\n}", &[]);
    assert_eq!(blocked(&server, "ads.test a.b.ADS.test bads.test test a.zip"), "ads.test a.b.ADS.test a.zip");
    assert_eq!(asked(), ["bads.test. A", "test. A"]);
}

#[test]
fn allowing_wins_over_blocking_at_any_depth() {
    let files = [("ads", "ads.test\nx.shop.test\ny.test"), ("good", "shop.test")];
    let server = serve("blocklist ads {\nallow ok.ads.test\nallow_file good\n}", &files);
    assert_eq!(blocked(&server, "ads.test ok.ads.test a.ok.ads.test x.shop.test y.test"), "ads.test y.test");
}

#[test]
fn every_way_to_save_a_list_gives_the_same_domains() {
    for list in [
        "a.test\nb.test\n",
        "\u{feff}A.TEST.\r\n\r\n\tb.test  # trackers\r\n",
        "a.test\rb.test",
        "a.test\n\u{feff}; joined\nb.test",
        "*.a.test\n.b.test",
        "[Adblock Plus]\n! Title: ads\n||a.test^\n||b.test^",
        "0.0.0.0\ta.test b.test#c.test",
        "127.0.0.1 localhost localhost.localdomain local\nfe80::1%lo0 localhost\n0.0.0.0 0.0.0.0\n:: a.test\n0.0.0.0 b.test",
    ] {
        assert_eq!(faults("blocklist ads", list), [], "{list:?}");
        let server = serve("blocklist ads", &[("ads", list)]);
        let names = "a.test www.b.test c.test localhost localhost.localdomain a.svc.cluster.local";
        assert_eq!(blocked(&server, names), "a.test www.b.test", "{list:?}");
    }
}

#[test]
fn lines_that_list_no_whole_domain_are_skipped_with_one_warning() {
    let list = "a.test\ntest\nb.test##.banner\n||c.test^$third-party\n@@||d.test^\nhttps://e.test/\nf.test is fine\n\
        192.0.2.1\nbücher.test\n.\n*..\ng..test";
    let [warning] = &faults("blocklist ads", list)[..] else { panic!("not one fault") };
    assert!(!warning.is_error());
    assert!(warning.to_string().starts_with("ads:2:1: this line and 10 more are skipped"), "{warning}");
    let server = serve("blocklist ads", &[("ads", list)]);
    assert_eq!(blocked(&server, "a.test b.test c.test d.test e.test f.test"), "a.test");
}

#[test]
fn an_empty_list_loads_with_a_warning() {
    let [warning] = &faults("blocklist ads", "# nothing yet\n")[..] else { panic!("not one fault") };
    assert_eq!((warning.is_error(), warning.message.as_str()), (false, "`ads` lists no domain"));
}

#[test]
fn the_answer_can_be_chosen() {
    let soa = ". 7 IN SOA blocklist.invalid. blocklist.invalid. 1 7200 1800 86400 7";
    for (choice, rtype, rcode, records) in [
        ("NXDOMAIN", "A", "NXDOMAIN", soa),
        ("nodata", "A", "NOERROR", soa),
        ("refused", "A", "REFUSED", ""),
        ("0.0.0.0 ::", "A", "NOERROR", "a.test. 7 IN A 0.0.0.0"),
        ("0.0.0.0 ::", "AAAA", "NOERROR", "a.test. 7 IN AAAA ::"),
        ("192.0.2.1", "AAAA", "NOERROR", soa),
    ] {
        let server = serve(&format!("blocklist {{\nblock a.test\nanswer {choice}\nttl 7\n}}"), &[]);
        let reply = server.ask(&format!("a.test {rtype} +size=1232"));
        assert_eq!(reply.rcode, rcode);
        assert_eq!([reply.answer, reply.authority].concat().concat(), records);
        assert_eq!(reply.options.get(OptionCode::EXTENDED_ERROR), Some(&[0, 15][..]));
    }
}

#[test]
fn each_fault_is_refused_at_its_word() {
    for (directive, list, word) in [
        ("blocklist", "", "blocklist"),
        ("blocklist missing", "", "missing"),
        ("blocklist ads", "a\0.\0t\0", "ads"),
        ("blocklist ads", "\n<html>Not found</html>", "<html>Not found</html>"),
        ("blocklist ads {\nalow a.test\n}", "a.test", "alow"),
        ("blocklist ads {\nallow a.test http://b.test\n}", "a.test", "http://b.test"),
        ("blocklist ads {\nanswer 0.0.0.0 nodata\n}", "a.test", "nodata"),
        ("blocklist ads {\nttl 1m\n}", "a.test", "1m"),
    ] {
        let faults = faults(directive, list);
        let marked: Vec<_> = faults.iter().map(|fault| (fault.is_error(), fault.span.text())).collect();
        assert_eq!(marked, [(true, word)], "{directive}");
    }
}
