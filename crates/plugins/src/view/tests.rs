use crate::testing::{Fixture, refusal, warnings_of};

const SAYS_VIEW: &str = "template IN ANY {\nanswer \"a 1 TXT in-{{ .Meta `view/name` }}\"\n}";

#[test]
fn the_first_block_whose_expressions_all_hold_takes_the_query() {
    let corefile = format!(
        ". {{\nview pods {{\nexpr incidr(client_ip(), '10.0.0.0/8')\nexpr type() != 'MX'\n}}\nmetadata\n{SAYS_VIEW}\n}}\n\
         . {{\nview stream {{\nexpr proto() == 'tcp'\n}}\nmetadata\n{SAYS_VIEW}\n}}"
    );
    let server = Fixture::with_files(&corefile, &[]);
    assert_eq!(server.ask("a A +tcp").answer, ["a. 1 IN TXT in-pods"]);
    assert_eq!(server.ask("a MX +tcp").answer, ["a. 1 IN TXT in-stream"]);
    assert_eq!(server.ask("a A +from=192.0.2.1:1").rcode, "REFUSED");
}

#[test]
fn faults_are_refused_at_their_word() {
    assert_eq!(refusal("view a {\nexp true\n}").0, "exp");
    assert_eq!(refusal("view a b").0, "b");
    assert!(refusal("view a {\nexpr group(1) == ''\n}").1.contains("no function `group`"));
}

#[test]
fn a_view_behind_a_block_without_one_is_warned_of() {
    let warned = |blocks: [&str; 2]| warnings_of(&blocks.join("\n"), &[]);
    let view = "org {\nview pods {\nexpr do()\n}\nwhoami\n}";
    let found = warned(["org {\nwhoami\n}", view]);
    assert!(
        matches!(&*found, [only] if only.starts_with("Corefile:4:") && only.contains("at Corefile:1")),
        "{found:?}"
    );
    for harmless in [[view, "org {\nwhoami\n}"], [". {\nwhoami\n}", view], ["org:54 {\nwhoami\n}", view]] {
        assert_eq!(warned(harmless), [""; 0]);
    }
}
