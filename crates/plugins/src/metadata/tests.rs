use crate::testing::{Fixture, refusal};

#[test]
fn labels_have_values_only_in_its_zones() {
    let publisher = "view all {\nexpr true\n}";
    let reader = "template IN ANY {\nanswer \"a 1 TXT in-{{ .Meta `view/name` }}\"\n}";
    let ask = |line: &str, query| Fixture::new(&[line, publisher, reader].join("\n")).ask(query).answer;
    assert_eq!(ask("metadata org", "a.org A"), ["a. 1 IN TXT in-all"]);
    assert_eq!(ask("metadata org", "a.net A"), ["a. 1 IN TXT in-"]);
    assert_eq!(ask("", "a.org A"), ["a. 1 IN TXT in-"]);
}

#[test]
fn it_stands_once() {
    assert!(refusal("metadata org\nmetadata net").1.contains("only once"));
}
