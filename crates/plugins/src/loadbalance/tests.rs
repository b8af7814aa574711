use std::collections::BTreeSet;

use doorstep_wire::{Name, Record, Rtype, Section};

use crate::testing::{Fixture, load, refusal, upstream};

fn name(text: &str) -> Name {
    text.parse().unwrap()
}

fn address(owner: &str, last: u8) -> Record {
    Record::address(name(owner), last.into(), [10, 0, last, 1].into())
}

fn serve(lines: &str, weights: &str, records: Vec<Record>) -> Fixture {
    upstream(move |_, answer| records.iter().for_each(|record| answer.push(Section::Answer, record)));
    Fixture::with_files(&format!(". {{\n{lines}\nmock\n}}"), &[("weights", weights)])
}

/// So many tries that missing one of six orders has a chance below 10^-20.
fn orders(server: &Fixture) -> BTreeSet<Vec<String>> {
    (0..300).map(|_| server.ask("www.test A").answer).collect()
}

#[test]
fn every_order_appears_behind_the_alias_and_each_address_keeps_its_ttl() {
    let alias = Record::new(name("www.test"), Rtype::CNAME, 9, name("b.test").as_wire());
    for position in [0, 2] {
        let mut records: Vec<_> = (1..=3).map(|last| address("b.test", last)).collect();
        records.insert(position, alias.clone());
        let orders = orders(&serve("loadbalance", "", records));
        assert_eq!(orders.len(), 6);
        for mut order in orders {
            assert_eq!(order.remove(0), "www.test. 9 IN CNAME b.test.");
            order.sort();
            assert_eq!(order, [1, 2, 3].map(|last| format!("b.test. {last} IN A 10.0.{last}.1")));
        }
    }
}

#[test]
fn addresses_never_move_to_another_name() {
    let records = vec![address("a.test", 1), address("a.test", 2), address("b.test", 3), address("b.test", 4)];
    let orders = orders(&serve("loadbalance round_robin", "", records));
    assert_eq!(orders.len(), 4);
    assert_eq!(orders.into_iter().flatten().collect::<BTreeSet<_>>().len(), 4);
}

#[test]
fn mail_servers_are_shuffled() {
    let mx = |host| Record::new(name("www.test"), Rtype::MX, 9, &[&[0, 10], name(host).as_wire()].concat());
    assert_eq!(orders(&serve("loadbalance", "", vec![mx("a.test"), mx("longer.example")])).len(), 2);
}

#[test]
fn preferred_networks_come_first_in_the_order_written() {
    let records = (1..=4).map(|last| address("www.test", last)).collect();
    let orders = orders(&serve("loadbalance {\nprefer 10.0.4.0/24 10.0.2.0/24\n}", "", records));
    assert_eq!(orders.len(), 2);
    assert!(orders.iter().all(|order| order[0].ends_with("10.0.4.1") && order[1].ends_with("10.0.2.1")));
}

#[test]
fn weights_decide_who_is_first() {
    let records = (1..=3).map(|last| address("www.test", last)).collect();
    let server = serve("loadbalance weighted weights", "\u{feff}# pool\r\nWWW.test\r\n10.0.3.1\t8\r\n", records);
    let firsts = (0..1000).filter(|_| server.ask("www.test A").answer[0].ends_with("10.0.3.1")).count();
    assert!((700..900).contains(&firsts), "{firsts}");
}

#[test]
fn mistakes_are_refused_at_their_word() {
    assert_eq!(refusal("loadbalance random").0, "random");
    assert_eq!(refusal("loadbalance {\nprefer 10.0.0.1\n}").0, "10.0.0.1");
    assert_eq!(refusal("loadbalance weighted absent {\nreload 0s\n}").0, "absent");
    for (weights, word) in [("10.0.0.1 3", "10.0.0.1"), ("a\n10.0.0.1 0", "0"), ("a\n10.0.0.1", "10.0.0.1")] {
        let loaded = load(". {\nloadbalance weighted w\n}", &[("w", weights)]);
        assert_eq!(loaded.diagnostics[0].span.text(), word);
    }
}
