use crate::testing::{load, refusal};

#[test]
fn it_is_a_bare_switch() {
    assert!(load(". {\ndebug\n}", &[]).config.blocks[0].settings.debug);
    assert_eq!(refusal("debug off").0, "off");
}
