//! Reads the API server's address and the credentials for it.

use std::net::IpAddr;

use hyper::Uri;
use kube_client::Config;
use kube_client::config::{AuthInfo, AuthProviderConfig, Kubeconfig, KubeconfigError};
use kube_client::config::{Cluster, Context, NamedAuthInfo, NamedCluster, NamedContext};

use super::{Error, explain};
use crate::{Access, ClientTls};

/// Reads files, but runs no credential helper and opens no connection.
pub fn configure(access: &Access) -> Result<Config, Error> {
    let (source, kubeconfig) = match access {
        Access::InCluster => return Config::incluster().map_err(|error| Error::NotInCluster(explain(&error))),
        Access::Endpoint { url, tls } => (format!("endpoint {url:?}"), Ok(single_cluster(url, tls.as_ref()))),
        Access::Kubeconfig { path, context } => {
            (format!("kubeconfig {path:?}"), Kubeconfig::read_from(path).map(|file| choose(file, context.as_deref())))
        }
    };
    let fault = |reason: String| Error::Credentials(format!("{source}: {reason}"));
    let kubeconfig = kubeconfig.map_err(|error| match error {
        // The parser's own message quotes the lines around the fault, with their secrets.
        KubeconfigError::Parse(error) => {
            let line = error.location().map(|location| format!(" at line {}", location.line()));
            fault(format!("bad YAML or a wrong kind of value{}", line.unwrap_or_default()))
        }
        error => fault(explain(&error)),
    })?;
    if let Some(reason) = unsupported_provider(&kubeconfig) {
        return Err(fault(reason));
    }
    let names_proxy = kubeconfig.clusters.iter().flat_map(|named| &named.cluster).any(|each| each.proxy_url.is_some());
    let mut config = Config::try_from(kubeconfig).map_err(|error| fault(explain(&error)))?;
    let (is_tls, is_local) = (config.cluster_url.scheme_str() == Some("https"), is_loopback(&config.cluster_url));
    // As in client-go, $HTTPS_PROXY is only for TLS to other hosts, and no secret crosses a network in the clear.
    config.proxy_url.take_if(|_| !names_proxy && (is_local || !is_tls));
    if !is_tls && (!is_local || config.proxy_url.is_some()) {
        config.auth_info = AuthInfo::default();
    }
    Ok(config)
}

/// Why the credentials in the text of a kubeconfig are of a kind that cannot be used, if they are.
pub fn unsupported_credentials(kubeconfig: &str, context: Option<&str>) -> Option<String> {
    unsupported_provider(&choose(Kubeconfig::from_yaml(kubeconfig).ok()?, context))
}

/// Leaves only the context that counts, with its cluster and its user.
fn choose(mut file: Kubeconfig, context: Option<&str>) -> Kubeconfig {
    file.current_context = context.map(str::to_owned).or(file.current_context);
    file.contexts.retain(|named| Some(&named.name) == file.current_context.as_ref());
    let chosen = file.contexts.first().and_then(|named| named.context.clone()).unwrap_or_default();
    file.clusters.retain(|named| named.name == chosen.cluster);
    file.auth_infos.retain(|named| Some(&named.name) == chosen.user.as_ref());
    file
}

/// A refresh would have to write the kubeconfig, since it may void the refresh token that stands there.
fn unsupported_provider(chosen: &Kubeconfig) -> Option<String> {
    let AuthProviderConfig { name, config, .. } =
        chosen.auth_infos.first()?.auth_info.as_ref()?.auth_provider.as_ref()?;
    match (name.as_str(), config.get("refresh-token")) {
        ("oidc", Some(token)) if !token.is_empty() => {
            Some("the `refresh-token` of the auth provider `oidc` is not supported".to_owned())
        }
        ("oidc", _) => None,
        _ => Some(format!("the auth provider `{}` is not supported", name.escape_debug())),
    }
}

fn is_loopback(url: &Uri) -> bool {
    let host = url.host().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback())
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

#[cfg(test)]
mod tests {
    use super::*;

    fn kubeconfig(cluster: &str, user: &str) -> String {
        format!(
            "current-context: a\n\
             contexts: [{{name: b, context: {{cluster: a, user: b}}}}, {{name: a, context: {{cluster: a, user: a}}}}]\n\
             clusters: [{{name: a, cluster: {{{cluster}}}}}]\n\
             users: [{{name: b, user: {{auth-provider: {{name: gcp}}}}}}, {{name: a, user: {{{user}}}}}]\n"
        )
    }

    fn configured(text: &str) -> Result<Config, Error> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        configure(&Access::Kubeconfig { path: file.path().into(), context: None })
    }

    #[test]
    fn a_token_crosses_a_network_only_under_tls() {
        for (cluster, is_kept) in [
            ("server: 'https://192.0.2.1'", true),
            ("server: 'http://192.0.2.1'", false),
            ("server: 'http://localhost.example'", false),
            ("server: 'http://[::1]:8001'", true),
            ("server: 'http://localhost', proxy-url: 'http://192.0.2.1'", false),
        ] {
            let config = configured(&kubeconfig(cluster, "token: secret")).unwrap();
            assert_eq!(config.auth_info.token.is_some(), is_kept, "{cluster}");
        }
    }

    #[test]
    fn a_fault_in_the_file_is_placed_but_not_quoted() {
        for user in ["token: secret, as-groups: 3", "token: secret, ]"] {
            let message = configured(&kubeconfig("server: 'https://192.0.2.1'", user)).unwrap_err().to_string();
            assert!(message.ends_with("at line 4") && !message.contains("secret"), "{message}");
        }
    }

    #[test]
    fn a_provider_that_would_stop_working_is_refused_by_name() {
        let oidc = |keys: &str| {
            kubeconfig("server: 'https://192.0.2.1'", &format!("auth-provider: {{name: oidc, config: {{{keys}}}}}"))
        };
        let (fixed, refreshed) = (oidc("id-token: a"), oidc("id-token: a, refresh-token: b"));
        assert_eq!(unsupported_credentials(&fixed, None), None);
        assert!(unsupported_credentials(&fixed, Some("b")).unwrap().contains("`gcp`"));
        assert!(unsupported_credentials(&refreshed, None).unwrap().contains("`refresh-token`"));
        assert!(configured(&fixed).is_ok());
        assert!(configured(&refreshed).unwrap_err().to_string().contains("`refresh-token`"));
    }
}
