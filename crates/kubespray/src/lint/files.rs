//! Files that a node may have, but the pods do not.

use doorstep_corefile::Diagnostic;

use crate::corefile::Corefile;
use crate::settings::Settings;

const IN_PODS: [&str; 4] = ["/etc/resolv.conf", "/etc/hosts", "/dev/null", Corefile::HOSTS_PATH];

pub fn check(settings: &Settings) -> Vec<Diagnostic> {
    let (cache, coredns) = (settings.cache.as_ref(), settings.coredns.as_ref());
    let is_missing = |word: &&str| word.starts_with('/') && !IN_PODS.contains(word);
    let message = |path| format!("the pods have no file {path}");
    let mut found = Vec::new();

    let zones = cache.map(|cache| &cache.external_zones).into_iter().chain(coredns.map(|it| &it.external_zones));
    let upstreams = settings.common.upstreams.iter().filter(|_| cache.is_some() || coredns.is_some());
    for servers in upstreams.chain(zones.flatten().flat_map(|zone| &zone.nameservers)) {
        let fault = |path| servers.origin.error(message(path)).help("list the addresses of its name servers");
        found.extend(servers.value.split(' ').filter(is_missing).map(fault));
    }

    let hooks = cache.into_iter().flat_map(|cache| [&cache.cluster_hook, &cache.root_hook]);
    for line in hooks.chain(coredns.map(|coredns| &coredns.hook)).flatten() {
        if ["file", "forward", "hosts"].iter().any(|directive| line.is(directive)) {
            let doubt =
                |path| line.place().warning(message(path)).help("they mount only the Corefile and dns_etchosts");
            found.extend(line.words.iter().map(String::as_str).filter(is_missing).map(doubt));
        }
    }
    found
}
