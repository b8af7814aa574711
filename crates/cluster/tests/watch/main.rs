//! The watchers against an API server that fails in each of the ways that a real one can.

mod server;

use std::path::Path;
use std::time::Duration;

use doorstep_cluster::{Access, Cluster, Monitor, Scope, Settings};
use server::{Exchange, Server, event, expired, field, list, service};

struct Unwatched;

impl Monitor for Unwatched {
    fn requested(&self, _: &str, _: Option<u16>) {}
    fn listed(&self, _: &str, _: Duration, _: Duration) {}
    fn programmed(&self, _: bool, _: Duration) {}
}

fn watch(access: Access) -> Cluster {
    Cluster::watch(Settings { access, ..Settings::default() }, Box::new(Unwatched))
}

fn endpoint(server: &Server) -> Access {
    Access::Endpoint { url: server.address.to_string(), tls: None }
}

fn kubeconfig(folder: &Path, server: &Server, user: &str) -> Access {
    let text = format!(
        "current-context: a\ncontexts: [{{name: a, context: {{cluster: a, user: a}}}}]\n\
         clusters: [{{name: a, cluster: {{server: 'http://{}'}}}}]\nusers: [{{name: a, user: {user}}}]\n",
        server.address
    );
    std::fs::write(folder.join("kubeconfig"), text).unwrap();
    Access::Kubeconfig { path: folder.join("kubeconfig"), context: None }
}

/// A cluster that has listed the Service `web` at version 7, and its open watch.
async fn watching(server: &mut Server, access: Access) -> (Cluster, Exchange) {
    let cluster = watch(access);
    server.request("namespaces").await.reply(200, &list("7", "", &[field(1, field(1, "shop"))])).await;
    server.request("services").await.reply(200, &list("7", "", &[service("web", "3", "10.0.0.1")])).await;
    cluster.synced().await;
    (cluster, server.request("services").await.expect("watch=true").expect("resourceVersion=7").reply(200, b"").await)
}

fn has(cluster: &Cluster, name: &str) -> bool {
    cluster.index().service(Scope::Cluster, "shop", name).is_some()
}

async fn until(condition: impl Fn() -> bool) {
    while !condition() {
        tokio::time::sleep(Duration::from_millis(2)).await;
    }
}

#[tokio::test]
async fn it_is_synced_only_after_the_last_page_of_every_kind() {
    let mut server = Server::start().await;
    let cluster = watch(endpoint(&server));
    let first = server.request("services").await.expect("resourceVersion=0").expect("vnd.kubernetes.protobuf");
    first.reply(200, &list("7", "a&b", &[service("web", "3", "10.0.0.1")])).await;
    let second = server.request("services").await.expect("continue=a%26b");
    assert!(!has(&cluster, "web"));
    second.reply(200, &list("7", "", &[service("db", "4", "None")])).await;
    until(|| has(&cluster, "web") && has(&cluster, "db")).await;
    assert!(!cluster.index().is_synced());
    server.request("namespaces").await.reply(200, &list("7", "", &[])).await;
    cluster.synced().await;
    assert!(cluster.index().is_synced());
}

#[tokio::test]
async fn a_watch_resumes_after_its_last_event_or_bookmark() {
    let mut server = Server::start().await;
    let access = endpoint(&server);
    let (cluster, mut events) = watching(&mut server, access).await;
    let before = cluster.index().clone();
    events.send(&event("DELETED", &service("web", "8", "10.0.0.1"))).await;
    for byte in event("ADDED", &service("heir", "9", "10.0.0.1")) {
        events.send(&[byte]).await;
        tokio::task::yield_now().await;
    }
    events.send(&event("BOOKMARK", &service("", "12", ""))).await;
    drop(events);
    server.request("services").await.expect("watch=true").expect("resourceVersion=12");

    let address = "10.0.0.1".parse().unwrap();
    for (index, owner) in [(before, "web"), (cluster.index().clone(), "heir")] {
        let owners: Vec<_> = index.services_within(address..=address).map(|(_, each)| &*each.name).collect();
        assert_eq!(owners, [owner]);
    }
    assert!(!has(&cluster, "web") && !has(&cluster, ""));
}

#[tokio::test]
async fn an_expired_watch_leads_to_a_list_that_shows_only_when_whole() {
    let mut server = Server::start().await;
    let access = endpoint(&server);
    let (cluster, mut events) = watching(&mut server, access).await;
    events.send(&expired()).await;

    let whole = list("20", "", &[service("a", "18", "10.0.0.2"), service("b", "19", "10.0.0.3")]);
    let relist = server.request("services").await;
    assert!(!relist.head.contains("resourceVersion") && !relist.head.contains("watch"));
    relist.reply(200, &whole[..whole.len() - 20]).await;
    let retry = server.request("services").await;
    assert!(has(&cluster, "web") && !has(&cluster, "a") && cluster.index().is_synced());

    retry.reply(200, &whole).await;
    server.request("services").await.expect("resourceVersion=20");
    assert!(!has(&cluster, "web") && has(&cluster, "a") && has(&cluster, "b"));
}

#[tokio::test]
async fn a_hung_watch_is_replaced() {
    let mut server = Server::start().await;
    let access = endpoint(&server);
    let (cluster, mut hung) = watching(&mut server, access).await;
    hung.send(&event("ADDED", &service("db", "8", "None"))).await;
    until(|| has(&cluster, "db")).await;
    tokio::time::pause();
    tokio::time::advance(Duration::from_secs(26)).await;
    tokio::time::resume();
    server.request("services").await.expect("watch=true").expect("resourceVersion=8");
}

#[tokio::test]
async fn a_rotated_token_is_used_from_the_next_request_on() {
    let (mut server, folder) = (Server::start().await, tempfile::tempdir().unwrap());
    std::fs::write(folder.path().join("token"), "first").unwrap();
    let access = kubeconfig(folder.path(), &server, "{tokenFile: token}");
    let (_cluster, events) = watching(&mut server, access).await;
    std::fs::write(folder.path().join("token"), "second\n").unwrap();
    drop(events.expect("Bearer first\r\n"));
    server.request("services").await.expect("Bearer second\r\n").expect("watch=true");
}

/// A user whose credential helper prints this status from now on.
fn helped_user(folder: &Path, status: &str) -> String {
    std::fs::write(folder.join("next"), format!(r#"{{"status": {{{status}}}}}"#)).unwrap();
    std::fs::rename(folder.join("next"), folder.join("reply")).unwrap();
    format!("{{token: '', exec: {{command: cat, args: [{:?}]}}}}", folder.join("reply"))
}

#[tokio::test]
async fn a_credential_helper_runs_again_after_a_refusal() {
    let (mut server, folder) = (Server::start().await, tempfile::tempdir().unwrap());
    let user = helped_user(folder.path(), r#""token": "first""#);
    let _cluster = watch(kubeconfig(folder.path(), &server, &user));
    let refused = server.request("services").await.expect("Bearer first");
    helped_user(folder.path(), r#""token": "second""#);
    refused.reply(401, br#"{"message": "Unauthorized", "code": 401}"#).await;
    server.request("services").await.expect("Bearer second");
}

#[tokio::test]
async fn a_credential_helper_runs_again_when_its_token_expires() {
    let (mut server, folder) = (Server::start().await, tempfile::tempdir().unwrap());
    let user = helped_user(folder.path(), r#""token": "first", "expirationTimestamp": "2001-01-01T00:00:00Z""#);
    let access = kubeconfig(folder.path(), &server, &user);
    let (_cluster, events) = watching(&mut server, access).await;
    helped_user(folder.path(), r#""token": "second""#);
    drop(events.expect("Bearer first"));
    server.request("services").await.expect("Bearer second").expect("watch=true");
}

#[tokio::test]
async fn a_token_in_the_kubeconfig_may_end_in_a_newline() {
    for user in [r#"{token: "secret\n"}"#, r#"{auth-provider: {name: oidc, config: {id-token: "secret\n"}}}"#] {
        let (mut server, folder) = (Server::start().await, tempfile::tempdir().unwrap());
        let _cluster = watch(kubeconfig(folder.path(), &server, user));
        server.request("services").await.expect("Bearer secret\r\n");
    }
}

#[tokio::test]
async fn a_busy_server_is_not_asked_for_a_list() {
    let mut server = Server::start().await;
    let access = endpoint(&server);
    let (_cluster, events) = watching(&mut server, access).await;
    drop(events);
    for _ in 0..3 {
        server.request("services").await.expect("watch=true").expect("resourceVersion=7").reply(429, b"").await;
    }
}

#[tokio::test]
async fn a_reply_that_is_not_a_list_is_not_taken_for_an_empty_one() {
    let mut server = Server::start().await;
    let cluster = watch(endpoint(&server));
    server.request("namespaces").await.reply(200, &list("7", "", &[])).await;
    for body in [&b""[..], b"<html>Sign in</html>", b"k8s\0\x12\x02\x12\x7f"] {
        server.request("services").await.expect("resourceVersion=0").reply(200, body).await;
    }
    server.request("services").await.expect("resourceVersion=0");
    assert!(!cluster.index().is_synced());
}
