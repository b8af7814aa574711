//! Reads the API server's address and the credentials for it.

use kube_client::Config;
use kube_client::config::{AuthInfo, Cluster, Context, Kubeconfig, NamedAuthInfo, NamedCluster, NamedContext};

use super::{Error, explain};
use crate::{Access, ClientTls};

/// Reads files, but runs no credential helper and opens no connection.
pub fn configure(access: &Access) -> Result<Config, Error> {
    let (source, kubeconfig) = match access {
        Access::InCluster => return Config::incluster().map_err(|error| Error::NotInCluster(explain(&error))),
        Access::Endpoint { url, tls } => (format!("endpoint {url:?}"), Ok(single_cluster(url, tls.as_ref()))),
        Access::Kubeconfig { path, context } => {
            let choose =
                |file: Kubeconfig| Kubeconfig { current_context: context.clone().or(file.current_context), ..file };
            (format!("kubeconfig {path:?}"), Kubeconfig::read_from(path).map(choose))
        }
    };
    kubeconfig.and_then(Config::try_from).map_err(|error| Error::Credentials(format!("{source}: {}", explain(&error))))
}

fn single_cluster(url: &str, tls: Option<&ClientTls>) -> Kubeconfig {
    let name = || "endpoint".to_owned();
    // As in kubectl, a bare host is spoken to in the way that the credentials suggest.
    let server = match (url.contains("://"), tls) {
        (true, _) => url.to_owned(),
        (false, Some(_)) => format!("https://{url}"),
        (false, None) => format!("http://{url}"),
    };
    let cluster = Cluster {
        server: Some(server),
        certificate_authority: tls.map(|tls| tls.authority.clone()),
        ..Cluster::default()
    };
    let user = AuthInfo {
        client_certificate: tls.map(|tls| tls.certificate.clone()),
        client_key: tls.map(|tls| tls.key.clone()),
        ..AuthInfo::default()
    };
    let context = Context { cluster: name(), user: Some(name()), ..Context::default() };
    Kubeconfig {
        clusters: vec![NamedCluster { name: name(), cluster: Some(cluster), ..Default::default() }],
        auth_infos: vec![NamedAuthInfo { name: name(), auth_info: Some(user), ..Default::default() }],
        contexts: vec![NamedContext { name: name(), context: Some(context), ..Default::default() }],
        current_context: Some(name()),
        ..Kubeconfig::default()
    }
}
