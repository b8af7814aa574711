use crate::testing::refusal;

#[test]
fn it_stands_once_and_bare() {
    for (lines, word) in [("loop example.org", "example.org"), ("loop {\nzone a\n}", "zone"), ("loop\nloop", "loop")] {
        assert_eq!(refusal(lines).0, word);
    }
}
