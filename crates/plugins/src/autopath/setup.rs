use std::path::Path;

use doorstep_corefile::{Diagnostic, Directive, Source};
use doorstep_server::Setup;
use doorstep_wire::Name;

use super::Autopath;

/// A pod's search path ends with its node's, which this server has too under `dnsPolicy: Default`.
const OWN_RESOLV_CONF: &str = "/etc/resolv.conf";

pub fn read(directive: &Directive, setup: &mut Setup<'_>) -> Result<Autopath, Diagnostic> {
    directive.no_options()?;
    let words = directive.at_least(1)?;
    let (zones, source) = (setup.zones(&words[..words.len() - 1])?, &words[words.len() - 1]);
    if let Some(early) = words[..words.len() - 1].iter().find(|word| word.text.starts_with('@')) {
        return Err(early.invalid("a zone").help(format!("put `{}` last, after the zones", early.text)));
    }
    let for_pods = source.text == "@kubernetes";
    let file = if for_pods {
        if !setup.sibling("kubernetes").is_some_and(verifies_pods) {
            let fault = source.warning("no query is walked, since this block does not watch pods");
            setup.report(fault.help("give it `kubernetes` with `pods verified`"));
        }
        setup.read_optional_file(Path::new(OWN_RESOLV_CONF), Setup::WATCH_INTERVAL, source)?
    } else if source.text.starts_with('@') {
        return Err(source.invalid("`@kubernetes` or a file like resolv.conf").only_here());
    } else {
        setup.read_file(source)?
    };
    let may_be_file = source.text.contains('/') || source.text.ends_with(".conf") || setup.is_placeholder(source);
    if !for_pods && file.is_none() && !may_be_file {
        let warning = source.warning(format!("`{}` is read as a file, without which nothing starts", source.text));
        setup.report(warning.help("end the line with `@kubernetes`, or with the path of a file like resolv.conf"));
    }
    let search = file.as_deref().map(search_path).unwrap_or_default();
    if !for_pods && file.is_some() && search.is_empty() {
        setup.report(source.warning("this file has no search path").help("add a line like `search example.org`"));
    }
    Ok(Autopath { zones, for_pods, search, span: directive.name.span.clone() })
}

fn verifies_pods(kubernetes: &Directive) -> bool {
    let pods = kubernetes.options.iter().rfind(|option| option.name.text == "pods");
    pods.and_then(|option| option.args.first()).is_some_and(|mode| mode.text == "verified")
}

/// The last `search` or `domain` line counts, as for the C library.
fn search_path(file: &Source) -> Vec<Name> {
    let domains = crate::common::resolv_conf::values(file, &["search", "domain"]).last().into_iter().flatten();
    domains.filter_map(|word| word.parse().ok()).filter(|name: &Name| !name.is_root()).collect()
}
