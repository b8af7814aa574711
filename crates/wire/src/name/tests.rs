use super::{BadName, Name};

fn name(text: &str) -> Name {
    text.parse().unwrap()
}

#[test]
fn text_round_trips_in_lower_case_with_escapes() {
    assert_eq!(name("WWW.Example.org").to_string(), "www.example.org.");
    assert_eq!(name(r"a\.b.x\000y.").as_wire(), b"\x03a.b\x03x\0y\0");
    assert_eq!(name(r"a\.b.x\027y\.").to_string(), r"a\.b.x\027y\..");
    assert_eq!(name("."), Name::root());
}

#[test]
fn bad_text_is_refused_with_its_reason() {
    assert_eq!("a..b".parse::<Name>(), Err(BadName::EmptyLabel));
    assert_eq!("".parse::<Name>(), Err(BadName::EmptyLabel));
    assert_eq!("a".repeat(64).parse::<Name>(), Err(BadName::LongLabel));
    assert_eq!("a.".repeat(128).parse::<Name>(), Err(BadName::LongName));
    assert_eq!(name(&"a.".repeat(127)).as_wire().len(), 255);
    assert_eq!(r"a\256".parse::<Name>(), Err(BadName::BadEscape));
}

#[test]
fn zones_match_whole_labels_only() {
    assert!(name("www.example.org").is_within(&name("example.org")));
    assert!(name("example.org").is_within(&name("example.org")));
    assert!(!name("badexample.org").is_within(&name("example.org")));
    assert!(!name(r"a\003org").is_within(&name("org")));
    assert!(name("a.b.org").labels_under(&name("org")).unwrap().eq([b"a", b"b"]));
}

#[test]
fn reverse_names_stand_for_their_addresses() {
    assert_eq!(Name::reverse([10, 0, 2, 30].into()), name("30.2.0.10.in-addr.arpa"));
    for address in ["10.0.2.30", "2001:db8::a1"].map(|text| text.parse().unwrap()) {
        assert_eq!(Name::reverse(address).reverse_address(), Some(address));
    }
    for partial in ["2.0.10.in-addr.arpa", "01.2.0.10.in-addr.arpa", "256.2.0.10.in-addr.arpa", "1.ip6.arpa"] {
        assert_eq!(name(partial).reverse_address(), None);
    }
}
