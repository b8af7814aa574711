use doorstep_wire::{Name, Record, Rtype, Section};

use crate::testing::{Fixture, upstream};

#[test]
fn only_answers_are_stripped() {
    upstream(|request, answer| {
        let (name, root) = (request.name().clone(), Name::root());
        let address = Record::address(name.clone(), 5, [192, 0, 2, 1].into());
        if request.rtype() == Rtype::A {
            answer.push(Section::Answer, &address);
        }
        match request.rtype() {
            Rtype::TXT => answer.push(Section::Authority, &Record::soa(root, 5, &name, &name, [5; 5])),
            _ => answer.push(Section::Authority, &Record::new(root, Rtype::NS, 5, name.as_wire())),
        }
        answer.push(Section::Additional, &address);
    });
    let server = Fixture::new("minimal\nmock");
    for (rtype, counts) in [("A +do", [1, 0, 0]), ("TXT", [0, 1, 1]), ("MX", [0, 1, 1])] {
        let reply = server.ask(&format!("a.test {rtype}"));
        assert_eq!([reply.answer.len(), reply.authority.len(), reply.additional.len()], counts);
    }
}
