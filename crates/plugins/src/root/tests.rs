use crate::testing::{Fixture, refusal, warnings};

#[test]
fn only_relative_paths_start_from_the_last_root() {
    let files = [("/a/names", "192.0.2.1 www.test"), ("/b/names", "192.0.2.2 www.test")];
    let ask = |lines: &str| Fixture::with_files(&format!(". {{\n{lines}\n}}"), &files).ask("www.test A").answer;
    assert_eq!(ask("root /a\nhosts names\nroot /b"), ["www.test. 3600 IN A 192.0.2.2"]);
    assert_eq!(ask("root /b\nhosts /a/names"), ["www.test. 3600 IN A 192.0.2.1"]);
}

#[test]
fn mistakes_are_reported_at_their_word() {
    assert_eq!(refusal("root /a /b").0, "/b");
    assert!(warnings("root /a\nroot /b")[0].starts_with("Corefile:2:1: this has no effect"));
}
