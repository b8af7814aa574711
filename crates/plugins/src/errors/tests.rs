use std::time::Duration;

use doorstep_wire::Rcode;

use crate::testing::{Fixture, logged, refusal, upstream};

/// Each query fails, with its first label for a reason.
fn failing(lines: &str) -> Fixture {
    upstream(|request, answer| {
        let reason = String::from_utf8_lossy(request.name().labels().next().unwrap()).into_owned();
        request.fail(answer, Rcode::SERVFAIL, reason);
    });
    logged();
    Fixture::new(&format!("{lines}\nmock"))
}

#[test]
fn a_failure_gets_one_line_of_text_and_an_answer_none() {
    let fixture = failing("errors stdout");
    fixture.ask(r"two\010lines.Test AAAA");
    upstream(|_, answer| answer.set_rcode(Rcode::SERVFAIL));
    fixture.ask("a.test A");
    drop(fixture);
    assert_eq!(logged(), [r"[ERROR] plugin/errors: 2 two\010lines.test. AAAA: two\nlines"]);
}

#[test]
fn a_flood_gives_few_lines_and_hides_no_other_reason() {
    let fixture = failing("errors");
    (0..1000).for_each(|n| drop(fixture.ask(&format!("timeout.{n}.test A"))));
    fixture.ask("refused.test A");
    drop(fixture);
    let lines = logged();
    assert_eq!(lines[4], "[ERROR] plugin/errors: 2 timeout.4.test. A: timeout");
    assert_eq!(
        lines[5..],
        [
            "[ERROR] plugin/errors: 2 refused.test. A: refused",
            "[ERROR] plugin/errors: 995 more errors like 'timeout' occurred in last 10s"
        ]
    );
}

#[test]
fn ever_new_reasons_share_one_count() {
    let fixture = failing("errors");
    (0..1000).for_each(|n| drop(fixture.ask(&format!("{n}.test A"))));
    drop(fixture);
    assert_eq!(logged()[13..], ["[ERROR] plugin/errors: 987 more errors of other kinds occurred in last 10s"]);
}

#[test]
fn the_first_matching_pattern_counts_an_error_at_its_level() {
    let fixture = failing(
        "errors {\nconsolidate 5m out$ warning\nconsolidate 1h ^t info show_first\nconsolidate 30s ^x show_first\n}",
    );
    for name in ["timeout", "timeout", "tls", "tcp", "x"] {
        fixture.ask(&format!("{name} A"));
    }
    assert_eq!(logged(), ["[INFO] plugin/errors: 2 tls. A: tls", "[ERROR] plugin/errors: 2 x. A: x"]);
    drop(fixture);
    assert_eq!(
        logged(),
        [
            "[WARNING] plugin/errors: 2 errors like 'out$' occurred in last 5m0s",
            "[INFO] plugin/errors: 2 errors like '^t' occurred in last 1h0m0s"
        ]
    );
}

#[test]
fn a_summary_comes_when_its_period_ends_even_behind_a_longer_one() {
    let fixture = failing("errors {\nconsolidate 1h slow\nconsolidate 20ms quick\n}");
    fixture.ask("slow A");
    for _ in 0..2 {
        fixture.ask("quick A");
        let pause = || fixture.0.block_on(async { tokio::time::sleep(Duration::from_millis(10)).await });
        let lines = (0..3000).map(|_| (logged(), pause()).0).find(|lines| !lines.is_empty());
        assert_eq!(lines.unwrap(), ["[ERROR] plugin/errors: 1 errors like 'quick' occurred in last 20ms"]);
    }
}

#[test]
fn faults_are_marked_at_their_word() {
    for (lines, word) in [
        ("errors /var/log/dns", "/var/log/dns"),
        ("errors\nerrors", "errors"),
        ("errors {\nstacktrace on\n}", "on"),
        ("errors {\nconsolidat 5s a\n}", "consolidat"),
        ("errors {\nconsolidate 5 a\n}", "5"),
        ("errors {\nconsolidate 5s a(\n}", "a("),
        ("errors {\nconsolidate 5s a warn\n}", "warn"),
        ("errors {\nconsolidate 5s a show_first info\n}", "info"),
    ] {
        assert_eq!(refusal(lines).0, word);
    }
}
