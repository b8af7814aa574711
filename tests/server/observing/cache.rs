use super::*;

#[test]
fn after_a_flush_that_name_and_those_below_it_alone_go_upstream_again() {
    let upstream = Upstream::healthy();
    let lines = format!("cache 3600 {{\nsuccess 9984 3600 3600\n}}\n{}", upstream.forward("max_fails 0"));
    let server = start(&(block(".", &lines) + &block("db.shop.test", &lines)));
    let names = ["shop.test", "www.shop.test", "db.shop.test", "workshop.test", "shop.test.other", "test"];
    let hits = || server.metric("coredns_cache_hits_total");
    let are_hits = || {
        names.map(|name| {
            let before = hits();
            assert!(server.ask(&a(name)).is_right());
            hits() > before
        })
    };
    assert_eq!(are_hits(), [false; 6]);

    let listed = at(&server, "cache list shop.test").text();
    let listed: Vec<_> = listed.lines().map(|line| line.split_whitespace().collect::<Vec<_>>()).collect();
    assert_eq!(Vec::from_iter(listed.iter().map(|words| words[0])), ["shop.test.", "db.shop.test.", "www.shop.test."]);
    assert_eq!(listed[0][3..], ["NOERROR", &address_of("shop.test").to_string()]);

    assert_eq!(at(&server, "cache flush Shop.Test.").text(), "Flushed 3 answers at or below shop.test.\n");
    assert_eq!(are_hits(), [false, false, false, true, true, true]);
    assert!(upstream.asked("www.shop.test").len() > 1);
    assert_eq!(at(&server, "cache flush").json()["flushed"], 6);
    assert_eq!(server.metric(r#"doorstep_memory_used_bytes share="caches""#), 0.0);
    assert_eq!(are_hits(), [false; 6]);
}

#[test]
fn a_flush_of_many_runs_misses_nothing_and_keeps_the_rest_findable() {
    let server = serve("cache 3600\ntemplate IN A {\nanswer \"{{ .Name }} 3600 IN A 192.0.2.1\"\n}");
    let (pod, name) = (server.client(), |number: usize| format!("n{number}.{}", ["keep", "go", "go"][number % 3]));
    (0..900).for_each(|number| drop(pod.ask(&a(&name(number)))));
    assert_eq!(at(&server, "cache list --json").text().lines().count(), 900);
    assert_eq!(at(&server, "cache flush go").json()["flushed"], 600);
    (0..900).for_each(|number| drop(pod.ask(&a(&name(number)))));
    assert_eq!(server.metric("coredns_cache_hits_total"), 300.0);
}
