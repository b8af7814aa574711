use doorstep_wire::{Record, Section};

use crate::testing::{Fixture, refusal, upstream, warnings};

#[test]
fn the_size_is_lowered_but_never_raised_or_added() {
    upstream(|request, answer| {
        let size = format!("{:?}", request.query.edns.map(|edns| edns.udp_size));
        answer.push(Section::Answer, &Record::txt(request.name().clone(), 0, size.as_bytes()));
    });
    let server = Fixture::new("bufsize 1000\nmock");
    for (option, seen) in [("+size=4096", "Some(1000)"), ("+size=600", "Some(600)"), ("", "None")] {
        assert!(server.ask(&format!("a.test TXT {option}")).answer[0].ends_with(seen));
    }
}

#[test]
fn a_longer_answer_is_truncated() {
    upstream(|request, answer| answer.push(Section::Answer, &Record::txt(request.name().clone(), 0, &[b'x'; 1300])));
    let server = Fixture::new("bufsize\nmock");
    assert_eq!(server.ask("a.test TXT +size=4096").flags, "qr tc rd ra");
    assert_eq!(server.ask("a.test TXT +size=4096 +tcp").answer.len(), 1);
    assert_eq!(refusal("bufsize 511").0, "511");
}

#[test]
fn a_later_line_that_differs_is_warned_of() {
    assert!(warnings("bufsize 600\nbufsize 700")[0].starts_with("Corefile:3:1: this has no effect"));
    assert!(warnings("bufsize 600\nbufsize 600").is_empty());
}
