//! The kube-dns ConfigMap: stub domains and upstream servers.

use std::collections::BTreeMap;
use std::net::{IpAddr, SocketAddr};
use std::path::Path;

use serde::de::DeserializeOwned;

use crate::template::{TemplateError, read_if_present};

const MAX_UPSTREAMS: usize = 3;

/// Holds only checked names and addresses, so nothing in it can alter the Corefile around it.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct KubeDns {
    pub(crate) stub_domains: BTreeMap<String, Vec<String>>,
    pub(crate) upstreams: Vec<String>,
}

impl KubeDns {
    pub(crate) fn read(folder: &Path) -> Result<Self, TemplateError> {
        Ok(Self {
            stub_domains: read_key(&folder.join("stubDomains"), check_stub_domains)?,
            upstreams: read_key(&folder.join("upstreamNameservers"), |servers: &Vec<_>| check_upstreams(servers))?,
        })
    }
}

fn read_key<T: DeserializeOwned + Default>(
    path: &Path,
    check: impl Fn(&T) -> Result<(), String>,
) -> Result<T, TemplateError> {
    let Some(text) = read_if_present(path)? else { return Ok(T::default()) };
    let invalid = |problem| TemplateError::KubeDns(path.to_owned(), problem);
    let value: Option<T> = serde_json::from_str(&text).map_err(|error| invalid(format!("bad JSON: {error}")))?;
    let value = value.unwrap_or_default();
    check(&value).map_err(invalid)?;
    Ok(value)
}

fn check_stub_domains(domains: &BTreeMap<String, Vec<String>>) -> Result<(), String> {
    domains.iter().try_for_each(|(domain, servers)| {
        if !is_subdomain(domain) {
            return Err(format!("{domain:?} is not a domain in lower case with no dot at the end"));
        }
        if servers.is_empty() {
            return Err(format!("{domain} has no servers"));
        }
        check_servers(servers)
    })
}

fn check_upstreams(servers: &[String]) -> Result<(), String> {
    if servers.len() > MAX_UPSTREAMS {
        return Err(format!("it lists {} servers, and at most {MAX_UPSTREAMS} are allowed", servers.len()));
    }
    check_servers(servers)
}

fn check_servers(servers: &[String]) -> Result<(), String> {
    let usable = |text: &str| text.parse::<IpAddr>().is_ok() || text.parse().is_ok_and(|at: SocketAddr| at.port() != 0);
    match servers.iter().find(|server| !usable(server)) {
        Some(server) => Err(format!("{server:?} is neither IP nor IP:PORT")),
        None => Ok(()),
    }
}

/// What Kubernetes calls a DNS-1123 subdomain.
fn is_subdomain(name: &str) -> bool {
    let allowed = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-';
    let is_label = |label: &str| !label.is_empty() && label.trim_matches('-') == label && label.bytes().all(allowed);
    name.len() <= 253 && name.split('.').all(is_label)
}
