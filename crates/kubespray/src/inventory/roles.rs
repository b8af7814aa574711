//! The variables that Kubespray's roles bring.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use doorstep_corefile::{Diagnostic, Source, Span};

use super::files;
use crate::data::vault::Vault;
use crate::data::{Map, yaml};

/// Where releases of Kubespray keep the defaults that DNS depends on, from the weakest to the strongest.
const ROLES: [&str; 4] = ["download", "kubespray-defaults", "kubespray_defaults", DNS_ROLE];
const DNS_ROLE: &str = "kubernetes-apps/ansible";

pub struct Roles {
    /// Weakest first, like `fixed`.
    pub defaults: Vec<Arc<Map>>,
    pub fixed: Vec<Arc<Map>>,
    /// What the task for CoreDNS's second set fixes.
    pub secondary: Arc<Map>,
    /// The variables that rendering reads.
    pub known: Vec<String>,
    /// The folder of the checkout's playbooks.
    pub playbooks: Option<PathBuf>,
    sources: Vec<Arc<Source>>,
}

impl Roles {
    pub fn read(checkout: Option<&Path>) -> Result<Roles, Diagnostic> {
        let built_in = Source::new("Kubespray's defaults", include_str!("defaults.yml"));
        let sections = files::as_variables(&yaml::parse(&built_in, None)?)?;
        let section = |name: &str| files::as_variables(&sections[name].value);
        let (mut defaults, mut fixed) = (vec![section("defaults")?], vec![section("fixed")?]);
        let known = defaults[0].keys().chain(section("unset")?.keys()).cloned().collect();
        if let Some(checkout) = checkout {
            let roles = checkout.join("roles");
            if !roles.join(DNS_ROLE).is_dir() {
                let fault = files::whole(checkout).error(format!("this folder has no `roles/{DNS_ROLE}`"));
                return Err(fault.help("give --kubespray the top folder of a Kubespray checkout"));
            }
            defaults.append(&mut fixed);
            for role in ROLES.map(|role| roles.join(role)) {
                defaults.extend(files::variables(&role.join("defaults"), "main", &Vault::default())?);
                fixed.extend(files::variables(&role.join("vars"), "main", &Vault::default())?);
            }
        }
        let firsts = defaults.iter().chain(&fixed).filter_map(|map| map.first());
        let sources = firsts.map(|(_, entry)| entry.key.span.source().clone()).collect();
        let playbooks = checkout.and_then(|checkout| files::absolute(&checkout.join("playbooks")));
        Ok(Roles { defaults, fixed, secondary: section("secondary")?, known, playbooks, sources })
    }

    /// Whether `span` is in one of Kubespray's files, and not in the user's.
    pub fn hold(&self, span: &Span) -> bool {
        self.sources.iter().any(|source| Arc::ptr_eq(source, span.source()))
    }
}
