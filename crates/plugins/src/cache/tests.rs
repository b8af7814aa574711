use std::collections::HashMap;

use doorstep_server::Plugin;
use doorstep_wire::{Flag, Name, OptionCode, Rcode, Record, Section};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::Cache;
use super::entry::Kind;
use crate::testing::{Fixture, asked, load, logged, refusal, upstream};

fn answer_with(ttl: u32, last_byte: u8) {
    upstream(move |request, answer| {
        answer.push(Section::Answer, &Record::address(request.name().clone(), ttl, [192, 0, 2, last_byte].into()))
    });
}

fn deny(ttl: u32) {
    upstream(move |_, answer| {
        answer.set_rcode(Rcode::NXDOMAIN);
        answer.push(Section::Authority, &Record::soa(Name::root(), ttl, &Name::root(), &Name::root(), [ttl; 5]));
    });
}

fn reply_with(rcode: Rcode) {
    upstream(move |_, answer| answer.set_rcode(rcode));
}

fn cache(line: &str) -> Fixture {
    Fixture::new(&format!("{line}\nmock"))
}

#[test]
fn class_do_and_cd_each_have_their_own_entry() {
    let cache = cache("cache");
    answer_with(60, 1);
    for _ in 0..2 {
        ["a. A", "a. A CH", "a. A +do", "a. A +cd", "A. A +size=900 +nord +tcp"]
            .iter()
            .for_each(|query| drop(cache.ask(query)));
    }
    assert_eq!(asked().len(), 4);
}

#[test]
fn f16_a_denial_is_capped_and_then_forgotten() {
    let mut cache = cache("cache {\ndenial 9984 5\n}");
    deny(30);
    assert!(cache.ask("new. A").authority[0].starts_with(". 5 IN SOA"));
    answer_with(30, 1);
    cache.skip(5.5);
    assert_eq!(cache.ask("new. A").answer, ["new. 30 IN A 192.0.2.1"]);
}

#[test]
fn f17_a_stale_answer_outlasts_failed_refreshes() {
    for mode in ["immediate", "verify", "verify 1s"] {
        let mut cache = cache(&format!("cache 10 {{\nserve_stale 1h {mode}\n}}"));
        answer_with(10, 1);
        cache.ask("a. A");
        cache.skip(60.0);
        for rcode in [Rcode::SERVFAIL, Rcode::REFUSED, Rcode::SERVFAIL] {
            reply_with(rcode);
            assert_eq!(cache.ask("a. A").answer, ["a. 0 IN A 192.0.2.1"], "{mode}");
        }
        answer_with(10, 2);
        cache.ask("a. A");
        assert_eq!(cache.ask("a. A").answer, ["a. 10 IN A 192.0.2.2"], "{mode}");
        assert_eq!(asked().len(), 5);
    }
}

#[test]
fn a_denial_lasts_for_the_ttl_of_its_soa() {
    let mut cache = cache("cache");
    upstream(|_, answer| {
        let soa = Record::soa(Name::root(), 120, &Name::root(), &Name::root(), [1, 2, 3, 4, 60]);
        answer.push(Section::Authority, &soa);
    });
    assert!(cache.ask("new. A").authority[0].starts_with(". 120 IN SOA"));
    answer_with(30, 1);
    cache.skip(100.0);
    assert!(cache.ask("new. A").answer.is_empty());
    cache.skip(20.5);
    assert_eq!(cache.ask("new. A").answer, ["new. 30 IN A 192.0.2.1"]);
}

#[test]
fn a_failure_is_never_served_stale() {
    for mode in ["immediate", "verify", "verify 1s"] {
        let mut cache = cache(&format!("cache 10 {{\nserve_stale 1h {mode}\nservfail 1m\n}}"));
        reply_with(Rcode::SERVFAIL);
        cache.ask("a. A");
        answer_with(10, 1);
        assert_eq!(cache.ask("a. A").rcode, "SERVFAIL");
        cache.skip(61.0);
        assert_eq!(cache.ask("a. A").answer, ["a. 10 IN A 192.0.2.1"], "{mode}");
    }
}

#[test]
fn a_stale_answer_is_verified_by_a_whole_one() {
    let mut cache = cache("cache 10 {\nserve_stale 1h verify\n}");
    answer_with(10, 1);
    cache.ask("a. A");
    cache.skip(20.0);
    upstream(|request, answer| match request.needs_whole_answer {
        true => _ = request.fail(answer, Rcode::SERVFAIL, "timeout"),
        false => answer.set_flag(Flag::Truncated, true),
    });
    assert_eq!(cache.ask("a. A").answer, ["a. 0 IN A 192.0.2.1"]);
}

#[test]
fn answers_of_every_length_come_back_whole_and_under_their_variant() {
    let cache = cache("rewrite edns0 local set 0xffee {client_ip}\ncache {\nkeepttl\n}");
    for length in (980..1000).chain([2010, 3000, 60_000]) {
        upstream(move |request, answer| {
            let text: Vec<_> = request.client.to_string().bytes().cycle().take(length).collect();
            answer.push(Section::Answer, &Record::txt(request.name().clone(), 60, &text));
        });
        let ask = || [1, 2].map(|host| cache.ask(&format!("n{length}. TXT +tcp +from=10.0.0.{host}:1")).answer);
        let fresh = ask();
        assert!(fresh[0] != fresh[1] && ask() == fresh && asked().len() == 2, "{length}");
    }
}

#[test]
fn a_failed_refresh_is_not_repeated_within_its_pause() {
    for mode in ["immediate", "verify 0"] {
        let mut cache = cache(&format!("cache 10 {{\nserve_stale 1h {mode} 30s 20s\n}}"));
        answer_with(10, 1);
        cache.ask("a. A");
        reply_with(Rcode::SERVFAIL);
        for (wait, total) in [(11.0, 2), (15.0, 0), (6.0, 1)] {
            cache.skip(wait);
            assert_eq!(cache.ask("a. A").answer, ["a. 30 IN A 192.0.2.1"]);
            assert_eq!(asked().len(), total, "{mode}");
        }
    }
}

#[test]
fn only_prefer_positive_lets_a_stale_answer_outlast_a_denial() {
    for (policy, rcode) in [("", "NXDOMAIN"), ("serve_stale_policy prefer_positive", "NOERROR")] {
        let mut cache = cache(&format!("cache 10 {{\nserve_stale 1m verify\n{policy}\n}}"));
        answer_with(10, 1);
        cache.ask("a. A");
        deny(10);
        cache.skip(20.0);
        assert_eq!(cache.ask("a. A").rcode, rcode);
        cache.skip(60.0);
        assert_eq!(cache.ask("a. A").rcode, "NXDOMAIN");
    }
}

#[test]
fn f18_an_answer_for_a_client_subnet_is_neither_stored_nor_taken_from_the_store() {
    let cache = cache("cache 30");
    upstream(|request, answer| {
        let has_subnet = request.query.options.get(OptionCode::CLIENT_SUBNET).is_some();
        answer.push(
            Section::Answer,
            &Record::address(request.name().clone(), 300, [192, 0, 2, has_subnet.into()].into()),
        );
    });
    for _ in 0..2 {
        assert_eq!(cache.ask("a. A +option=8:00011800cb0071").answer, ["a. 30 IN A 192.0.2.1"]);
        assert_eq!(cache.ask("a. A").answer, ["a. 30 IN A 192.0.2.0"]);
    }
    assert_eq!(asked().len(), 3);
}

#[test]
fn a_client_option_cannot_shape_the_stored_answer() {
    let cache = cache("cache 30");
    upstream(|request, _| assert!(request.query.options.is_empty() && request.will_be_stored));
    assert_eq!(cache.ask("a. A +option=65001:01").rcode, "NOERROR");
}

#[test]
fn f10_what_says_nothing_sure_about_the_name_is_not_stored() {
    let cache = cache("cache 30");
    let scripts: [(fn(), &str); 4] = [
        (|| reply_with(Rcode::FORMERR), "a. A"),
        (|| upstream(|_, answer| answer.set_flag(Flag::Truncated, true)), "a. A"),
        (|| upstream(|request, answer| _ = request.fail(answer, Rcode::SERVFAIL, "timeout")), "a. A"),
        (|| reply_with(Rcode::SERVFAIL), "a. A +nord"),
    ];
    for (script, query) in scripts {
        script();
        cache.ask(query);
        cache.ask(query);
        assert_eq!(asked().len(), 2);
    }
}

#[test]
fn a_flood_of_new_names_spares_those_in_use_and_the_other_kind() {
    let cache = cache("cache {\nsuccess 1024\ndenial 1024\n}");
    answer_with(300, 1);
    cache.ask("quiet. A");
    deny(300);
    for n in 0..5000 {
        cache.ask(&format!("once{n}. A"));
        cache.ask(&format!("popular{}. A", n % 100));
    }
    cache.ask("quiet. A");
    assert_eq!(asked().len(), 1 + 5000 + 100);
}

#[test]
fn entries_pass_to_another_process_with_their_age() {
    let [old, new] = [(); 2].map(|()| load(". {\ncache 30\nmock\n}", &[]).config);
    let mut fixtures = [&old, &new].map(|config| Fixture(doorstep_server::Harness::new(config)));
    answer_with(30, 1);
    fixtures[0].ask("a. A +do");
    let [old, new] = [&old, &new].map(|config| config.blocks[0].plugin::<Cache>().unwrap());
    let state = old.export_state();
    (0..state.len()).for_each(|cut| new.import_state(&state[..cut]));
    assert_eq!(new.store.len(Kind::Success), 0);
    new.import_state(&state);
    answer_with(30, 2);
    assert!(fixtures[1].ask("a. A +do").answer[0].ends_with("192.0.2.1"));
    fixtures[1].skip(30.0);
    assert!(fixtures[1].ask("a. A +do").answer[0].ends_with("192.0.2.2"));
}

#[test]
fn it_agrees_with_a_map_of_expiry_times() {
    // Steps are long, so that the real time that the test takes does not matter.
    const STEP: u32 = 1000;
    let mut rng = StdRng::seed_from_u64(7);
    let mut cache = cache("cache {\nsuccess 2048 9500 2500\ndenial 2048 4500 0\n}");
    let (mut model, mut now) = (HashMap::<String, (u32, Option<u8>)>::new(), 0);
    for _ in 0..3000 {
        let query = format!("n{}. A {}", rng.random_range(0..40), ["", "+do", "+cd"][rng.random_range(0..3)]);
        let (ttl, truth) =
            (rng.random_range(0..12) * STEP + STEP / 2, rng.random::<bool>().then(|| rng.random::<u8>()));
        truth.map_or_else(|| deny(ttl), |byte| answer_with(ttl, byte));
        let is_hit = model.get(&query).is_some_and(|(expires, _)| now < *expires);
        if !is_hit {
            model.insert(
                query.clone(),
                (now + if truth.is_some() { ttl.clamp(2500, 9500) } else { ttl.min(4500) }, truth),
            );
        }
        let (reply, (expires, expected)) = (cache.ask(&query), model[&query]);
        let fields: Vec<_> = reply.answer.iter().chain(&reply.authority).flat_map(|record| record.split(' ')).collect();
        assert_eq!(asked().is_empty(), is_hit);
        assert_eq!(fields[4].strip_prefix("192.0.2.").map(|byte| byte.parse().unwrap()), expected);
        assert!((expires - now - STEP / 4..=expires - now + STEP / 4).contains(&fields[1].parse().unwrap()));
        if rng.random_bool(0.03) {
            now += STEP;
            cache.skip(STEP.into());
        }
    }
}

#[test]
fn mistakes_are_refused_at_their_word() {
    for (line, word) in [
        ("cache 0", "0"),
        ("cache {\nsucces 100\n}", "succes"),
        ("cache {\nsuccess 9984 30s\n}", "30s"),
        ("cache {\nprefetch 2 1m 95%\n}", "95%"),
        ("cache {\nserve_stale 1h soon\n}", "soon"),
        ("cache {\nserve_stale 1h immediate 1500ms\n}", "1500ms"),
        ("cache {\nserve_stale_policy prefer_positive\n}", "serve_stale_policy"),
        ("cache {\nservfail 6m\n}", "6m"),
        ("cache\ncache 30", "cache"),
    ] {
        assert_eq!(refusal(line).0, word);
    }
}

#[test]
fn a_servfail_that_the_corefile_asks_for_is_not_kept() {
    for source in ["hosts none", "template IN A {\nrcode SERVFAIL\n}", "template IN A {\nmatch ^other\n}"] {
        let cache = Fixture::new(&format!("log . {{rcode}}:{{>rflags}}\ncache\n{source}"));
        logged();
        cache.ask("a. A");
        cache.ask("a. A");
        assert_eq!(logged(), ["[INFO] SERVFAIL:qr,rd"; 2], "a hit would set AA: {source}");
    }
}
