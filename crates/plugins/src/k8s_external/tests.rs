//! What needs no cluster. `acceptance/cluster` tests the records, against a real API server.

use std::net::TcpListener;

use doorstep_wire::Rcode;

use crate::testing::{Fixture, asked, load, refusal, upstream};

#[test]
fn f30_no_name_is_denied_until_the_api_is_read() {
    let silent_api = TcpListener::bind("127.0.0.1:0").unwrap();
    let kubernetes = format!("kubernetes cluster.local {{\nendpoint http://{}\n}}", silent_api.local_addr().unwrap());
    let server = Fixture::new(&format!(
        "{kubernetes}\nk8s_external own.example shared.example {{\nfallthrough shared.example\n}}\nmock"
    ));
    upstream(|request, answer| {
        if request.name().to_string().starts_with("web.") {
            answer.set_rcode(Rcode::NXDOMAIN);
        }
    });
    let questions = ["web.shop.own.example A", "web.shop.shared.example A", "www.shared.example A"];
    assert_eq!(questions.map(|question| server.ask(question).rcode), ["SERVFAIL", "SERVFAIL", "NOERROR"]);
    assert_eq!(asked(), ["web.shop.shared.example. A", "www.shared.example. A"]);
}

#[test]
fn every_option_loads() {
    let loaded = load(". {\nkubernetes\nk8s_external ext.example {\napex NS\nttl 0\nheadless\nfallthrough\n}\n}", &[]);
    assert!(loaded.diagnostics.is_empty(), "{:?}", loaded.diagnostics);
}

#[test]
fn a_mistake_is_marked_where_it_is() {
    for (option, word) in [("apex a.b", "a.b"), ("ttl 3601", "3601"), ("headless no", "no"), ("pods verified", "pods")]
    {
        assert_eq!(refusal(&format!("kubernetes\nk8s_external ext.example {{\n{option}\n}}")).0, word);
    }
    assert_eq!(refusal("k8s_external ext.example").0, "k8s_external");
}
