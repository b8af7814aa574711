use if_addrs::Interface;

use super::interfaces::addresses_of;
use crate::testing::{load, refusal};

fn listeners(corefile: &str) -> Vec<String> {
    let loaded = load(corefile, &[]);
    assert!(!loaded.has_errors());
    loaded.config.routers().keys().map(ToString::to_string).collect()
}

#[test]
fn lines_add_up_and_exceptions_apply_to_their_own_line() {
    let corefile = ".:53 .:54 {\nbind 10.0.0.1 fd00::1 {\nexcept 10.0.0.1\n}\nbind fd00::1 10.0.0.2\n}";
    assert_eq!(listeners(corefile), ["10.0.0.2:53", "10.0.0.2:54", "[fd00::1]:53", "[fd00::1]:54"]);
}

#[test]
fn an_interface_stands_for_its_addresses() {
    assert!(listeners(". {\nbind lo\n}").contains(&"127.0.0.1:53".to_owned()));
}

#[test]
fn an_address_with_a_label_belongs_to_its_interface() {
    let template = if_addrs::get_if_addrs().unwrap().remove(0);
    let all = ["eth0", "eth0:1", "eth0.1", "eth01"].map(|name| Interface { name: name.into(), ..template.clone() });
    assert_eq!(["eth0", "eth0:1", "eth"].map(|name| addresses_of(name, &all).len()), [2, 1, 0]);
}

#[test]
fn a_mistake_never_widens_to_all_addresses() {
    assert_eq!(refusal("bind 169.254.25").0, "169.254.25");
    assert_eq!(refusal("bind nosuchlink0").0, "nosuchlink0");
    assert_eq!(refusal("bind {$UNSET}").0, "{$UNSET}");
    assert_eq!(refusal("bind 10.0.0.1 {\nexcept 10.0.0.1\n}").0, "bind");
}

#[test]
fn one_zone_needs_distinct_addresses() {
    assert_eq!(listeners(". {\nbind 10.0.0.1\n}\n. {\nbind 10.0.0.2\n}").len(), 2);
    assert!(load(". {\nbind 10.0.0.1\n}\n. {\nreload\n}", &[]).has_errors());
}
