//! Builds the Corefile from `Corefile.base` and the kube-dns ConfigMap, and rebuilds it as they change.

use std::convert::Infallible;
use std::fmt::Write;
use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use crate::kube_dns::KubeDns;
use crate::metrics::SetupError;

/// Reading the files again costs microseconds, and follows kubelet's swap of a symbolic link as it does any edit.
const POLL_INTERVAL: Duration = Duration::from_secs(2);
const CLUSTER_DNS: &str = "__PILLAR__CLUSTER__DNS__";
const UPSTREAMS: &str = "__PILLAR__UPSTREAM__SERVERS__";
/// node-cache knows this block by its exact layout, and a file laid out otherwise keeps its `force_tcp` there too.
const UPSTREAMS_OVER_TCP: &str = "\n    forward . __PILLAR__UPSTREAM__SERVERS__ {\n            force_tcp\n    }\n";
const UPSTREAMS_OVER_UDP: &str = "\n    forward . __PILLAR__UPSTREAM__SERVERS__\n";

pub struct TemplateSettings {
    pub base: PathBuf,
    /// The folder that the kube-dns ConfigMap is mounted at.
    pub kube_dns: PathBuf,
    /// The Corefile to write.
    pub output: PathBuf,
    pub addresses: Vec<IpAddr>,
    pub dns_port: u16,
    pub prometheus_address: String,
    /// The environment variable that kubelet sets to the upstream service's address.
    pub cluster_dns_variable: String,
    /// Its value.
    pub cluster_dns: Option<IpAddr>,
}

#[derive(Debug, thiserror::Error)]
pub enum TemplateError {
    #[error("cannot read {0}: {1}")]
    Read(PathBuf, io::Error),
    #[error("cannot write {0}: {1}; point -conf at a writable path")]
    Write(PathBuf, io::Error),
    #[error("{0}: {1}; the last good stub domains and upstreams stay")]
    KubeDns(PathBuf, String),
    #[error("{0}:{1}: {CLUSTER_DNS} needs an address in ${2}; set -upstreamsvc to a Service in the pod's namespace")]
    NoClusterDns(PathBuf, usize, String),
}

/// Says why a Corefile would not load.
type Check = Box<dyn Fn(&str) -> Result<(), String>>;

pub struct Template {
    settings: TemplateSettings,
    check: Check,
    /// The last good content of the kube-dns ConfigMap.
    kube_dns: KubeDns,
    written: String,
    /// What was wrong at the last look. A fault is reported when it appears, and not at each look.
    problems: Vec<String>,
}

impl Template {
    /// Writes the Corefile if there is a base. `check` keeps out stub domains that clash with the base.
    ///
    /// Fails only if the base cannot be filled in. After other faults the Corefile that is there gets its chance.
    pub fn start(
        settings: TemplateSettings,
        check: impl Fn(&str) -> Result<(), String> + 'static,
    ) -> Result<Self, TemplateError> {
        let check = Box::new(check);
        let mut this = Self { settings, check, kube_dns: KubeDns::default(), written: String::new(), problems: vec![] };
        let mut faults = Vec::new();
        match this.rebuild(&mut faults) {
            Err(fatal @ TemplateError::NoClusterDns(..)) => return Err(fatal),
            outcome => faults.extend(outcome.err()),
        }
        this.report(&faults);
        Ok(this)
    }

    /// Follows both ConfigMaps for as long as it is polled, and calls `rewritten` after each change of the Corefile.
    pub async fn follow(&mut self, rewritten: impl AsyncFn()) -> Infallible {
        loop {
            tokio::time::sleep(POLL_INTERVAL).await;
            if self.refresh() {
                rewritten().await;
            }
        }
    }

    /// Looks at both ConfigMaps once, and says whether the Corefile changed.
    pub fn refresh(&mut self) -> bool {
        let mut faults = Vec::new();
        let rewritten = self.rebuild(&mut faults).map_err(|fault| faults.push(fault));
        self.report(&faults);
        rewritten == Ok(true)
    }

    fn rebuild(&mut self, faults: &mut Vec<TemplateError>) -> Result<bool, TemplateError> {
        let Some(base) = read_if_present(&self.settings.base)? else { return Ok(false) };
        let mut text = self.settings.fill(&base, &self.kube_dns)?;
        match self.newer_kube_dns(&base) {
            Ok(Some(newer)) => (self.kube_dns, text) = newer,
            Ok(None) => {}
            Err(fault) => faults.push(fault),
        }
        if text == self.written {
            return Ok(false);
        }
        let TemplateSettings { base, output, .. } = &self.settings;
        fs::write(output, &text).map_err(|error| TemplateError::Write(output.clone(), error))?;
        let stubs = self.kube_dns.stub_domains.len();
        log::info!("Wrote {} from {} and {stubs} stub domains", output.display(), base.display());
        self.written = text;
        Ok(true)
    }

    fn newer_kube_dns(&self, base: &str) -> Result<Option<(KubeDns, String)>, TemplateError> {
        let folder = &self.settings.kube_dns;
        let kube_dns = KubeDns::read(folder)?;
        if kube_dns == self.kube_dns {
            return Ok(None);
        }
        let text = self.settings.fill(base, &kube_dns)?;
        (self.check)(&text).map_err(|problem| TemplateError::KubeDns(folder.clone(), problem))?;
        Ok(Some((kube_dns, text)))
    }

    fn report(&mut self, faults: &[TemplateError]) {
        let problems: Vec<_> = faults.iter().map(TemplateError::to_string).collect();
        for problem in problems.iter().filter(|problem| !self.problems.contains(problem)) {
            SetupError::CONFIG_MAP.report(problem);
        }
        self.problems = problems;
    }
}

impl TemplateSettings {
    fn fill(&self, base: &str, kube_dns: &KubeDns) -> Result<String, TemplateError> {
        let local = self.addresses.iter().map(IpAddr::to_string).collect::<Vec<_>>().join(" ");
        let mut text = match &kube_dns.upstreams[..] {
            [] => base.replace(UPSTREAMS, "/etc/resolv.conf"),
            servers => base.replace(UPSTREAMS_OVER_TCP, UPSTREAMS_OVER_UDP).replace(UPSTREAMS, &servers.join(" ")),
        };
        let needs_cluster_dns = |line: &str| line.split('#').next().is_some_and(|code| code.contains(CLUSTER_DNS));
        if let Some(address) = self.cluster_dns {
            text = text.replace(CLUSTER_DNS, &address.to_string());
        } else if let Some(index) = base.lines().position(needs_cluster_dns) {
            return Err(TemplateError::NoClusterDns(self.base.clone(), index + 1, self.cluster_dns_variable.clone()));
        }
        text = text
            .replace("__PILLAR__LOCAL__DNS__", &local)
            .replace("__PILLAR__DNS__SERVER__", "")
            .replace("__PROMETHEUS__ENDPOINT__", &self.prometheus_address);
        let bind = if local.is_empty() { local } else { format!("    bind {local}\n") };
        for (domain, servers) in &kube_dns.stub_domains {
            let (port, servers) = (self.dns_port, servers.join(" "));
            let _ = write!(text, "\n{domain}:{port} {{\n    errors\n    cache 30\n{bind}    forward . {servers}\n}}\n");
        }
        Ok(text)
    }
}

/// A ConfigMap's key as plain lines, however the editor saved it.
pub(crate) fn read_if_present(path: &Path) -> Result<Option<String>, TemplateError> {
    match fs::read_to_string(path) {
        Ok(text) => Ok(Some(text.trim_start_matches('\u{feff}').replace("\r\n", "\n"))),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(TemplateError::Read(path.to_owned(), error)),
    }
}

#[cfg(test)]
mod tests;
