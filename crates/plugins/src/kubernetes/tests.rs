//! What needs no cluster. `acceptance/cluster` tests the records, against a real API server.

use std::net::TcpListener;

use doorstep_server::Request;
use doorstep_wire::{Query, Question, Rcode, Rtype};

use super::Kubernetes;
use crate::testing::{Fixture, asked, load, refusal, upstream};

#[test]
fn f30_cluster_names_fail_and_outside_names_work_until_the_api_is_read() {
    let silent_api = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = silent_api.local_addr().unwrap();
    let server = Fixture::new(&format!(
        "kubernetes cluster.local in-addr.arpa {{\nendpoint http://{address}\nfallthrough\n}}\nmock"
    ));
    upstream(|request, answer| {
        if request.name().to_string().ends_with(".10.in-addr.arpa.") {
            answer.set_rcode(Rcode::NXDOMAIN);
        }
    });
    for question in ["web.shop.svc.cluster.local A", "10.1.233.10.in-addr.arpa PTR"] {
        assert_eq!(server.ask(question).rcode, "SERVFAIL", "{question}");
    }
    assert_eq!(asked(), ["10.1.233.10.in-addr.arpa. PTR"]);
    for question in ["www.example.org A", "1.2.0.192.in-addr.arpa PTR"] {
        assert_eq!(server.ask(question).rcode, "NOERROR", "{question}");
    }
}

#[test]
fn every_option_loads_without_credentials() {
    let options = "kubeconfig /no/such/file dns\napiserver_qps 2.5\napiserver_burst 4\napiserver_max_inflight 2\n\
        namespaces a b\nlabels tier in (web, api),!canary\npods verified\nendpoint_pod_names\nttl 0\nfallthrough\n\
        ignore empty_service\nmulticluster set.local\nzonal\nstartup_timeout 1m";
    let loaded = load(&format!(". {{\nkubernetes cluster.local set.local {{\n{options}\n}}\n}}"), &[]);
    assert!(loaded.diagnostics.is_empty(), "{:?}", loaded.diagnostics);
}

#[test]
fn a_mistake_is_marked_where_it_is() {
    for (options, word) in [
        ("ttl 3601", "3601"),
        ("pods secure", "secure"),
        ("upstream", "upstream"),
        ("ignore everything", "everything"),
        ("labels tier in web", "tier"),
        ("namespaces shop,lab", "shop,lab"),
        ("apiserver_qps NaN", "NaN"),
        ("multicluster set.local", "multicluster"),
        ("namespaces a\nnamespace_labels b", "namespace_labels"),
        ("zonal\nnoendpoints", "noendpoints"),
    ] {
        assert_eq!(refusal(&format!("kubernetes cluster.local {{\n{options}\n}}")).0, word);
    }
    assert_eq!(refusal("kubernetes in-addr.arpa 10.0.0.0/8").0, "kubernetes");
}

#[test]
fn an_option_that_cannot_do_what_was_meant_gets_a_warning() {
    for (options, word) in [("multicluster", "multicluster"), ("noendpoints\nignore empty_service", "ignore")] {
        let loaded = load(&format!(". {{\nkubernetes cluster.local {{\n{options}\n}}\n}}"), &[]);
        let found: Vec<_> = loaded.diagnostics.iter().map(|each| (each.is_error(), each.span.text())).collect();
        assert_eq!(found, [(false, word)]);
    }
}

#[test]
fn a_token_that_would_need_refreshing_is_refused() {
    let kubeconfig = "\u{feff}current-context: a\r\ncontexts: [{name: a, context: {cluster: a, user: a}}]\r\n\
        users: [{name: a, user: {auth-provider: {name: oidc, config: {id-token: a, refresh-token: b}}}}]\r\n";
    let loaded = load(". {\nkubernetes cluster.local {\nkubeconfig /config\n}\n}", &[("/config", kubeconfig)]);
    let [fault] = &loaded.diagnostics[..] else { panic!("{:?}", loaded.diagnostics) };
    assert!(fault.is_error() && fault.span.text() == "/config" && fault.message.contains("`refresh-token`"));
}

#[test]
fn metadata_names_the_parts_of_the_question() {
    let loaded = load(". {\nkubernetes cluster.local {\nzonal\n}\n}", &[]);
    let plugin: &Kubernetes = loaded.config.blocks[0].plugin().unwrap();
    let values = |name: &str| {
        let request =
            Request::new(Query::new(Question::new(name.parse().unwrap(), Rtype::A)), ([10, 0, 0, 9], 1).into());
        let labels = ["kind", "namespace", "service", "endpoint", "port-name", "protocol", "zone", "parse-error"];
        labels.map(|label| plugin.describe(&request, label).unwrap_or("-".to_owned())).join("|")
    };
    assert_eq!(values("_sql._tcp.db.data.svc.cluster.local"), "svc|data|db||sql|tcp||-");
    assert_eq!(values("db\\010.db.data.svc.cluster.local"), "svc|data|db|db\\n||||-");
    assert_eq!(values("a.b.pin._zone.db.data.svc.cluster.local"), "svc|data|db||||a.b|-");
    assert_eq!(values("www.example.cluster.local"), "-|-|-|-|-|-|-|invalid query name");
    assert_eq!(values("www.example"), "-|-|-|-|-|-|-|-");
}
