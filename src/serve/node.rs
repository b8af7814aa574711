//! node-cache's own flags, and the work that they ask for beside serving.

use std::convert::Infallible;
use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Duration;

use doorstep_corefile::{Source, parse_duration};
use doorstep_node::{Host, Template, TemplateError, TemplateSettings};
use doorstep_plugins::metrics_page;
use doorstep_server::{Failure, ListenAddress, Loader, Server};

use super::{given, or_idle};
use crate::go_flags::GoBoolean;

const BASE_COREFILE: &str = "/etc/coredns/Corefile.base";
const KUBE_DNS_FOLDER: &str = "/etc/kube-dns";
const METRICS_PORT: u16 = 9353;
/// The kernel's IFNAMSIZ, less the closing zero.
const MAX_INTERFACE_NAME: usize = 15;

/// A name of its own keeps clap from taking the list for a flag that repeats.
type Addresses = Vec<IpAddr>;

#[derive(clap::Args)]
#[command(next_help_heading = "As a node cache")]
pub struct NodeFlags {
    /// The cache's addresses, with commas between. Without any, the host's network is left alone
    #[arg(long, value_name = "IP,...", value_parser = parse_addresses, default_value = "", hide_default_value = true)]
    localip: Addresses,
    /// Make, repair and remove the interface that has these addresses
    #[arg(long, go_boolean = true)]
    setupinterface: bool,
    /// The interface's name
    #[arg(long, value_name = "NAME", value_parser = parse_interface_name, default_value = "nodelocaldns")]
    interfacename: String,
    /// Add, repair and remove the firewall rules
    #[arg(long, go_boolean = true)]
    setupiptables: bool,
    /// The port of the Corefile's `health`, for the firewall rules
    #[arg(long, value_name = "PORT", default_value_t = 8080)]
    health_port: u16,
    /// The longest time between repairs
    #[arg(long, value_name = "DURATION", value_parser = parse_interval, default_value = "60s")]
    syncinterval: Duration,
    /// Leave the interface and the rules at exit
    #[arg(long, go_boolean = false)]
    skipteardown: bool,
    /// The template from which -conf is written, if it exists [default with -localip: /etc/coredns/Corefile.base]
    #[arg(long, value_name = "FILE", value_parser = super::parse_path)]
    basecorefile: Option<PathBuf>,
    /// The folder of the kube-dns ConfigMap, for the template [default: /etc/kube-dns]
    #[arg(long, value_name = "FOLDER", value_parser = super::parse_path)]
    kubednscm: Option<PathBuf>,
    /// The Service whose address fills __PILLAR__CLUSTER__DNS__
    #[arg(long, value_name = "NAME", default_value = "kube-dns")]
    upstreamsvc: String,
    /// Fills __PROMETHEUS__ENDPOINT__
    #[arg(long, value_name = "ADDRESS", default_value = ":9253")]
    prometheus_listen_address: String,
    /// Reload after each write of -conf, even without `reload`
    #[arg(long, go_boolean = false)]
    reloadwithsignal: bool,
    /// A further address for /metrics; empty for none [default with -localip: 0.0.0.0:9353]
    #[arg(long, value_name = "ADDRESS", value_parser = parse_metrics_address)]
    metrics_listen_address: Option<MetricsAddress>,
    /// No effect, as in node-cache: -conf names the file
    #[arg(long, value_name = "FILE")]
    corefile: Option<String>,
}

#[derive(Clone, Copy)]
struct MetricsAddress(Option<ListenAddress>);

pub struct Node<'a> {
    flags: &'a NodeFlags,
    host: Option<Host>,
    template: Option<Template>,
}

impl<'a> Node<'a> {
    pub fn new(flags: &'a NodeFlags, dns_port: u16) -> Node<'a> {
        let host = (!flags.localip.is_empty()).then(|| Host {
            addresses: flags.localip.clone(),
            interface: flags.setupinterface.then(|| flags.interfacename.clone()),
            firewall: flags.setupiptables,
            dns_port,
            health_port: flags.health_port,
            sync_interval: flags.syncinterval,
        });
        Node { flags, host, template: None }
    }

    /// Makes the addresses exist and writes `conf` from its template, so that a server can start.
    pub fn prepare(&mut self, conf: &Path, loader: &Loader) -> Result<(), TemplateError> {
        // Outside a node cache, a stray template must not overwrite someone's Corefile.
        if self.flags.is_in_use() {
            doorstep_node::register_metrics();
            self.host.as_ref().map(Host::prepare);
            self.template = Some(self.flags.template(conf, loader.clone())?);
        }
        Ok(())
    }

    /// Does a node cache's chores for as long as it is polled.
    pub async fn attend(&mut self, server: &Rc<Server>) -> Infallible {
        let Node { flags, host, template } = self;
        let default_address = host.as_ref().map(|_| ListenAddress::wildcard(METRICS_PORT));
        let metrics_address = flags.metrics_listen_address.map_or(default_address, |address| address.0);
        let rewritten = async || {
            if flags.reloadwithsignal {
                server.reload().await;
            }
        };
        tokio::select! {
            never = or_idle(host.as_ref().map(Host::keep)) => never,
            never = or_idle(template.as_mut().map(|template| template.follow(rewritten))) => never,
            never = or_idle(metrics_address.map(|address| server.serve_page(address, "/metrics", metrics_page))) => never,
        }
    }

    pub async fn tear_down(&self) {
        if let Some(host) = self.host.as_ref().filter(|_| !self.flags.skipteardown) {
            host.tear_down().await;
        }
    }
}

impl NodeFlags {
    pub fn is_in_use(&self) -> bool {
        !self.localip.is_empty() || self.basecorefile.is_some()
    }

    fn template(&self, conf: &Path, loader: Loader) -> Result<Template, TemplateError> {
        let variable = format!("{}_SERVICE_HOST", self.upstreamsvc.replace('-', "_").to_uppercase());
        let settings = TemplateSettings {
            base: self.basecorefile.clone().unwrap_or(BASE_COREFILE.into()),
            kube_dns: given(&self.kubednscm).unwrap_or(KUBE_DNS_FOLDER.as_ref()).to_owned(),
            output: conf.to_owned(),
            addresses: self.localip.clone(),
            dns_port: loader.default_port,
            prometheus_address: self.prometheus_listen_address.clone(),
            cluster_dns: std::env::var(&variable).ok().and_then(|address| address.parse().ok()),
            cluster_dns_variable: variable,
        };
        let conf = conf.display().to_string();
        Template::start(settings, move |text| match loader.load(&Source::new(&conf, text)) {
            loaded if loaded.has_errors() => Err(Failure::Faults(loaded.diagnostics).to_string()),
            _ => Ok(()),
        })
    }
}

fn parse_addresses(text: &str) -> Result<Addresses, String> {
    let mut addresses = Vec::new();
    for word in text.split(',').map(str::trim).filter(|_| !text.is_empty()) {
        let address = word.parse().map(|address: IpAddr| address.to_canonical());
        let address = address.map_err(|_| format!("{word:?} is not an IP address"))?;
        if !addresses.contains(&address) {
            addresses.push(address);
        }
    }
    Ok(addresses)
}

fn parse_interface_name(name: &str) -> Result<String, String> {
    let is_allowed = |byte: u8| byte.is_ascii_graphic() && !b"/:%".contains(&byte);
    match name.len() {
        1..=MAX_INTERFACE_NAME if name.bytes().all(is_allowed) => Ok(name.to_owned()),
        _ => Err(format!("write 1 to {MAX_INTERFACE_NAME} characters, with no space, `/`, `:` or `%`")),
    }
}

/// node-cache multiplies the duration by a second, so its users write `60ns` for a minute.
fn parse_interval(text: &str) -> Result<Duration, &'static str> {
    match parse_duration(text).filter(|interval| !interval.is_zero()) {
        Some(tiny) if tiny < Duration::from_millis(1) => Ok(Duration::from_secs(tiny.subsec_nanos().into())),
        interval => interval.ok_or("write a duration with its unit, such as 60s"),
    }
}

fn parse_metrics_address(text: &str) -> Result<MetricsAddress, &'static str> {
    match ListenAddress::resolve(text) {
        _ if text.is_empty() => Ok(MetricsAddress(None)),
        None => text.parse().map(Some).map(MetricsAddress),
        address => Ok(MetricsAddress(address)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_interval_in_nanoseconds_means_seconds() {
        let seconds = |text| parse_interval(text).ok().map(|interval| interval.as_secs());
        assert_eq!(["1ns", "60ns", "10s", "2m"].map(seconds), [1, 60, 10, 120].map(Some));
        assert_eq!(["60", "0", "-1s", "soon"].map(seconds), [None; 4]);
    }

    #[test]
    fn f28_addresses_may_be_of_both_families() {
        let addresses = parse_addresses("169.254.25.10, fd00::10,::ffff:169.254.25.10").unwrap();
        assert_eq!(addresses, ["169.254.25.10", "fd00::10"].map(|text| text.parse::<IpAddr>().unwrap()));
        assert!(parse_addresses("169.254.25.10,").is_err());
    }
}
