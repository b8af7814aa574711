use doorstep_wire::{Flag, Name, Rcode, Record, Rtype, Section};

use crate::testing::{Fixture, asked, refusal, upstream};

const UPSTREAM_SOA: &str = ". 77 IN SOA . . 77 77 77 77 77";

/// The first label says how a name behaves.
fn serve(lines: &str) -> Fixture {
    upstream(|request, answer| {
        let (name, root, target) = (request.name().clone(), Name::root(), "target.example".parse::<Name>().unwrap());
        let soa = Record::soa(root.clone(), 77, &root, &root, [77; 5]);
        let alias = Record::new(name.clone(), Rtype::CNAME, 20, target.as_wire());
        let address = |owner: &Name| Record::address(owner.clone(), 30, [192, 0, 2, 1].into());
        answer.set_flag(Flag::AuthenticData, true);
        let (rcode, answers, authority) = match name.labels().next().unwrap() {
            b"missing" => (Rcode::NXDOMAIN, vec![], Some(soa)),
            b"dangling" => (Rcode::NXDOMAIN, vec![alias], None),
            b"empty" => (Rcode::NOERROR, vec![], Some(soa)),
            b"alias" => (Rcode::NOERROR, vec![alias, address(&target)], None),
            b"broken" => (Rcode::SERVFAIL, vec![], None),
            b"big" => return answer.set_flag(Flag::Truncated, true),
            _ => (Rcode::NOERROR, vec![address(&name)], None),
        };
        answer.set_rcode(rcode);
        answers.iter().for_each(|record| answer.push(Section::Answer, record));
        authority.iter().for_each(|record| answer.push(Section::Authority, record));
    });
    Fixture::with_files(&format!("test {{\nno_aaaa\n{lines}\nmock\n}}"), &[])
}

fn made_up_soa(ttl: u32) -> String {
    format!("test. {ttl} IN SOA no-aaaa.invalid. no-aaaa.invalid. 1 7200 1800 86400 {ttl}")
}

#[test]
fn the_answer_is_empty_with_the_rcode_of_a_and_an_soa() {
    let server = serve("");
    for (name, rcode, soa) in [
        ("www", "NOERROR", made_up_soa(30)),
        ("alias", "NOERROR", made_up_soa(20)),
        ("big", "NOERROR", made_up_soa(0)),
        ("empty", "NOERROR", UPSTREAM_SOA.to_owned()),
        ("missing", "NXDOMAIN", UPSTREAM_SOA.to_owned()),
    ] {
        let reply = server.ask(&format!("{name}.test AAAA +do"));
        assert_eq!((&*reply.rcode, &*reply.flags, reply.answer.len()), (rcode, "qr rd ra", 0), "{name}");
        assert_eq!(reply.authority, [soa]);
        assert_eq!(asked(), [format!("{name}.test. A")]);
    }
}

#[test]
fn an_alias_to_a_missing_name_is_not_itself_denied() {
    let reply = serve("").ask("dangling.test AAAA");
    assert_eq!((&*reply.rcode, reply.answer.len(), reply.authority), ("NXDOMAIN", 1, vec![made_up_soa(0)]));
}

#[test]
fn failures_and_other_types_pass() {
    let server = serve("");
    let failure = server.ask("broken.test AAAA");
    assert_eq!((&*failure.rcode, failure.authority.len()), ("SERVFAIL", 0));
    assert_eq!(server.ask("www.test A").answer, ["www.test. 30 IN A 192.0.2.1"]);
    assert_eq!(refusal("no_aaaa example.org").0, "example.org");
}

#[test]
fn ipv6_entries_of_hosts_are_served() {
    let server = serve("hosts /none {\nfd00::1 missing.test both.test\n10.0.0.1 both.test old.test\nfallthrough\n}");
    assert_eq!(server.ask("missing.test AAAA").answer, ["missing.test. 3600 IN AAAA fd00::1"]);
    assert_eq!(server.ask("both.test AAAA").answer, ["both.test. 3600 IN AAAA fd00::1"]);
    assert_eq!(server.ask("missing.test A").rcode, "NOERROR");
    assert_eq!(server.ask("old.test AAAA").authority, [made_up_soa(3600)]);
    assert!(asked().is_empty());
}

#[test]
fn a_rewritten_name_is_denied_under_its_own() {
    let reply = serve("rewrite name exact old.test missing.example").ask("old.test AAAA");
    assert_eq!((&*reply.rcode, asked()), ("NXDOMAIN", vec!["missing.example. A".to_owned()]));
}

#[test]
fn both_types_share_one_lookup_and_one_cache_entry() {
    let mut server = serve("cache");
    assert_eq!(server.ask("www.test AAAA").authority, [made_up_soa(30)]);
    assert_eq!(server.ask("www.test A").answer.len(), 1);
    assert_eq!(server.ask("missing.test A").rcode, "NXDOMAIN");
    assert_eq!(server.ask("missing.test AAAA").rcode, "NXDOMAIN");
    server.skip(10.0);
    let left: u32 = server.ask("www.test AAAA").authority[0].split(' ').nth(1).unwrap().parse().unwrap();
    assert!(left <= 20, "{left}");
    assert_eq!(asked(), ["www.test. A", "missing.test. A"]);
}
