use std::path::Path;
use std::sync::OnceLock;
use std::time::Duration;

use doorstep_cluster::{Access, ClientTls, Selector, Settings, unsupported_credentials};
use doorstep_corefile::{Diagnostic, Directive, Word};
use doorstep_server::{Setup, Zones};

use super::authority::Authority;
use super::{Kubernetes, PodNames};

const OPTIONS: [&str; 18] = [
    "apiserver_burst",
    "apiserver_max_inflight",
    "apiserver_qps",
    "endpoint",
    "endpoint_pod_names",
    "fallthrough",
    "ignore",
    "kubeconfig",
    "labels",
    "multicluster",
    "namespace_labels",
    "namespaces",
    "noendpoints",
    "pods",
    "startup_timeout",
    "tls",
    "ttl",
    "zonal",
];
const POD_NAMES: [(&str, PodNames); 3] =
    [("disabled", PodNames::Disabled), ("insecure", PodNames::Insecure), ("verified", PodNames::Verified)];
const STARTUP_TIMEOUT: Duration = Duration::from_secs(5);

pub fn read(directive: &Directive, setup: &mut Setup<'_>) -> Result<Kubernetes, Diagnostic> {
    let authority = Authority::new(directive, setup)?;
    let domain = authority.domain().cloned().ok_or_else(|| {
        directive
            .name
            .error("`kubernetes` has only reverse zones")
            .help("add the cluster's domain, such as `cluster.local`")
    })?;
    let bound: Vec<_> = setup.block.addresses.iter().map(|address| address.ip()).collect();
    setup.depend_on(format!("{bound:?}").as_bytes());
    setup.block.startup_timeout = STARTUP_TIMEOUT;
    let mut plugin = Kubernetes {
        authority,
        domain,
        multicluster: Zones::default(),
        pod_names: PodNames::Disabled,
        hides_empty_services: false,
        zonal: false,
        watched: Settings { endpoints: true, access: access(directive, setup)?, ..Settings::default() },
        bound,
        running: OnceLock::new(),
    };
    setup.each(&directive.options, |setup, option| read_option(&mut plugin, directive, option, setup));
    for (one, other) in [("namespaces", "namespace_labels"), ("zonal", "noendpoints")] {
        if let (Some(_), Some(option)) = (last(directive, one), last(directive, other)) {
            return Err(option.name.error(format!("`{other}` cannot go with `{one}`")).help("remove one of the two"));
        }
    }
    if let Some(option) = last(directive, "ignore").filter(|_| plugin.hides_empty_services && !plugin.watched.endpoints)
    {
        let warning =
            option.name.warning("this hides every Service with a cluster address, since no endpoint is known");
        setup.report(warning.help("remove it or `noendpoints`"));
    }
    plugin.watched.pods = plugin.pod_names == PodNames::Verified;
    plugin.watched.pod_labels = plugin.watched.pods && setup.has("metadata");
    plugin.watched.multicluster = !plugin.multicluster.is_empty();
    Ok(plugin)
}

fn read_option(
    plugin: &mut Kubernetes,
    directive: &Directive,
    option: &Directive,
    setup: &mut Setup<'_>,
) -> Result<(), Diagnostic> {
    let (watched, only) = (&mut plugin.watched, || option.exactly().map(|[word]| word));
    let flag = || option.exactly::<0>().map(|_| true);
    option.no_options()?;
    match option.name.text.as_str() {
        // `access` reads the ones that count.
        "endpoint" => _ = option.at_least(1)?,
        "kubeconfig" => _ = option.between(1, 2)?,
        "tls" => _ = option.exactly::<3>()?,
        "fallthrough" | "ttl" => plugin.authority.read_option(option, setup)?,
        "pods" => plugin.pod_names = only()?.choice(&POD_NAMES)?,
        "ignore" => plugin.hides_empty_services = only()?.choice(&[("empty_service", true)])?,
        "zonal" => plugin.zonal = flag()?,
        "endpoint_pod_names" => watched.endpoint_pod_names = flag()?,
        "noendpoints" => watched.endpoints = !flag()?,
        "labels" => watched.labels = selector(option, setup)?,
        "namespace_labels" => watched.namespace_labels = selector(option, setup)?,
        "namespaces" => {
            for word in option.at_least(1)? {
                watched.namespaces.push(namespace(word, setup)?);
            }
        }
        "multicluster" if option.args.is_empty() => {
            setup.report(option.name.warning("`multicluster` has no effect without zones").help("name its zones"));
        }
        "multicluster" => {
            plugin.multicluster = setup.zones(&option.args)?;
            let zones = plugin.authority.zones.as_slice();
            if let Some(zone) = plugin.multicluster.as_slice().iter().find(|zone| !zones.contains(zone)) {
                let fault = option.name.error(format!("`{zone}` is not one of this directive's zones"));
                return Err(fault.help("name it after `kubernetes` too"));
            }
        }
        "startup_timeout" => setup.block.startup_timeout = only()?.duration()?,
        "apiserver_burst" => watched.limits.burst = only()?.integer(0..=u32::MAX)?,
        "apiserver_max_inflight" => watched.limits.in_flight = only()?.integer(0..=u32::MAX)?,
        "apiserver_qps" => {
            let word = only()?;
            let rate = word.text.parse().ok().filter(|rate: &f64| *rate >= 0.0);
            watched.limits.per_second = rate.ok_or_else(|| word.invalid("a number that is not negative"))?;
        }
        "upstream" | "resyncperiod" | "transfer" => {
            let fault = option.name.error(format!("`{}` is no longer an option of `kubernetes`", option.name.text));
            return Err(fault.help("remove it"));
        }
        _ => return Err(directive.unknown_option(option, &OPTIONS)),
    }
    Ok(())
}

/// As in CoreDNS, `kubeconfig` wins over `endpoint`, and `tls` counts only with `endpoint`.
fn access(directive: &Directive, setup: &mut Setup<'_>) -> Result<Access, Diagnostic> {
    let [kubeconfig, endpoint, tls] = ["kubeconfig", "endpoint", "tls"].map(|name| last(directive, name));
    let mut unused = |option: Option<&Directive>, why: &str| {
        if let Some(Directive { name, .. }) = option {
            setup.report(name.warning(format!("`{}` has no effect {why}", name.text)).help("remove it"));
        }
    };
    if let Some(kubeconfig) = kubeconfig {
        [endpoint, tls].into_iter().for_each(|option| unused(option, "next to `kubeconfig`"));
        let words = kubeconfig.between(1, 2)?;
        let context = words.get(1).map(|word| word.text.clone());
        refuse_unsupported_credentials(&words[0], context.as_deref(), setup)?;
        return Ok(Access::Kubeconfig { path: words[0].text.as_str().into(), context });
    }
    let Some(endpoint) = endpoint else {
        unused(tls, "without `endpoint`");
        return Ok(Access::InCluster);
    };
    let urls = endpoint.at_least(1)?;
    if let Some(second) = urls.get(1) {
        setup.report(second.warning("only the first endpoint is used").help("name one that balances over the others"));
    }
    let tls = tls.map(Directive::exactly).transpose()?.map(|files| {
        let [certificate, key, authority] = files.each_ref().map(|file| file.text.clone());
        ClientTls { certificate, key, authority }
    });
    Ok(Access::Endpoint { url: urls[0].text.clone(), tls })
}

/// Any other fault of the file may be mended while the server runs, and is left to the watchers.
fn refuse_unsupported_credentials(path: &Word, context: Option<&str>, setup: &mut Setup<'_>) -> Result<(), Diagnostic> {
    let file = setup.read_optional_file(Path::new(&path.text), Duration::ZERO, path).ok().flatten();
    match file.and_then(|file| unsupported_credentials(file.text(), context)) {
        Some(why) => Err(path.error(why).help("give the user an `exec` helper, such as kubelogin").only_here()),
        None => Ok(()),
    }
}

fn last<'d>(directive: &'d Directive, name: &str) -> Option<&'d Directive> {
    directive.options.iter().rfind(|option| option.name.text == name)
}

/// A name that no namespace can have would hide the one that was meant.
fn namespace(word: &Word, setup: &Setup<'_>) -> Result<String, Diagnostic> {
    let is_name =
        !word.text.is_empty() && word.text.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'));
    if is_name || setup.is_placeholder(word) {
        return Ok(word.text.clone());
    }
    let help = "write lower-case letters, digits and dashes, with spaces between names";
    Err(word.invalid("a namespace's name").help(help).only_here())
}

fn selector(option: &Directive, setup: &Setup<'_>) -> Result<Option<Selector>, Diagnostic> {
    let words = option.at_least(1)?;
    if words.iter().any(|word| setup.is_placeholder(word)) {
        return Ok(None);
    }
    let text = words.iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join(" ");
    let help = "write it like `tier in (web, api),team=shop`";
    text.parse().map(Some).map_err(|why| words[0].error(format!("{why}")).help(help))
}
