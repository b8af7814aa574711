use super::*;

#[test]
fn f29_the_pod_of_110_that_sends_a_third_of_the_load_comes_first_with_its_names() {
    let upstream = Upstream::healthy();
    let server = serve(&format!("cache\n{}", upstream.forward("")));
    let (noisy, others) = (server.client(), Vec::from_iter((0..109).map(|_| server.client())));
    for turn in 0..3 {
        for (number, pod) in others.iter().enumerate() {
            pod.ask(&a("common.test"));
            pod.ask(&a(&format!("own-{number}-{turn}.test")));
            noisy.ask(&a(if number % 4 == 0 { "second.test" } else { "first.test" }));
        }
    }
    // The longest window holds all of it even on a slow machine, and under 1,000 queries are never sampled.
    let top = at(&server, "top --once --window 60s --rows 200").json();
    let busiest = &top["clients"][0];
    assert_eq!(pick(busiest, "address queries share"), format!("{} 327 {}", noisy.address(), 1.0 / 3.0));
    assert_eq!(columns(&busiest["names"], "name queries"), ["first.test. 243", "second.test. 84"]);
    assert_eq!((top["clients"].as_array().unwrap().len(), pick(&top, "queries sampled")), (110, "981 false".into()));
    assert_eq!(pick(&top["names"][0], "name queries"), "common.test. 327");
    assert!(!server.get("/metrics").1.contains(&noisy.address().to_string()));
}

#[test]
fn failing_and_slow_names_and_both_wastes_are_pointed_out() {
    let upstream = Upstream::concurrent(|asked| match &*asked.name {
        "broken.test" => reply(&asked.query, ResponseCode::ServFail).into(),
        "slow.test" => Reaction::right(asked).after_ms(80),
        name if name.ends_with("cluster.local") => denial(&asked.query, ResponseCode::NXDomain).into(),
        _ if asked.query.queries[0].query_type == RecordType::AAAA => {
            denial(&asked.query, ResponseCode::NoError).into()
        }
        _ => Reaction::right(asked),
    });
    let server = serve(&upstream.forward(""));
    let pod = server.client();
    (0..3).for_each(|_| drop(pod.ask(&a("typo.shop.svc.cluster.local"))));
    ["broken.test", "slow.test"].iter().for_each(|name| drop(pod.ask(&a(name))));
    assert_eq!(at(&server, "top --once").json()["findings"], serde_json::json!([]));

    for domain in [".shop.svc.cluster.local", ".svc.cluster.local", ".cluster.local", ""].repeat(3) {
        for rtype in [RecordType::A, RecordType::AAAA] {
            pod.ask(&query(&format!("api.example.org{domain}"), rtype));
        }
    }
    let top = at(&server, "top --once --window 60s").json();
    let failing = ["broken.test. SERVFAIL 1", "typo.shop.svc.cluster.local. NXDOMAIN 3"];
    assert_eq!(columns(&top["failing"], "name rcode queries"), failing);
    assert!(columns(&top["slow"], "name queries").contains(&"slow.test. 1".to_owned()), "{top}");
    assert_eq!(columns(&top["findings"], "kind queries"), ["search_path 18", "aaaa 3"]);
    assert_eq!(columns(&top["findings"][0]["names"], "name queries"), ["api.example.org. 18"]);

    // Without a terminal, it prints once.
    let page = at(&server, "top --window 60s").text();
    assert!(page.contains("`ndots`") && page.contains("add `no_aaaa`") && !page.contains('\x1b'), "{page}");
}

#[test]
fn a_name_with_control_characters_stays_text() {
    let upstream = Upstream::healthy();
    let server = serve(&format!("cache\n{}", upstream.forward("")));
    let (pod, mut tail) = (server.client(), at(&server, "tail").watch());
    pod.send_bytes(b"\0\x01\x01\0\0\x01\0\0\0\0\0\0\x06\x1b[2J\n\x9b\x04test\0\0\x01\0\x01");
    pod.receive_bytes();
    for text in [tail.line(), at(&server, "top --once").text(), at(&server, "cache list").text()] {
        assert!(text.contains(r"\027[2j\010\155.test.") && !text.contains(['\x1b', '\u{9b}']), "{text}");
    }
}
