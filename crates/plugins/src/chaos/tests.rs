use crate::common::host::host_name;
use crate::testing::Fixture;

#[test]
fn the_server_describes_itself_in_class_ch_only() {
    let server = Fixture::new("chaos v7 ops net ops\nwhoami");
    assert_eq!(server.ask("VERSION.bind TXT CH").answer, ["version.bind. 0 CH TXT v7"]);
    assert_eq!(server.ask("authors.bind TXT CH").answer, ["authors.bind. 0 CH TXT net", "authors.bind. 0 CH TXT ops"]);
    assert!(server.ask("id.server TXT CH").answer[0].as_bytes().ends_with(&host_name()));
    assert!(server.ask("version.bind TXT").answer.is_empty());
    assert!(Fixture::new("chaos").ask("version.server TXT CH").answer[0].contains("Doorstep-"));
}
