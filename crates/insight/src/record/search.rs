//! Tells the NXDOMAINs that a pod's search path causes from those of names that are really missing.
//!
//! With `ndots:5`, a lookup of `example.org` first tries it under `NAMESPACE.svc.DOMAIN`, `svc.DOMAIN`, `DOMAIN` and the
//! node's own search domains. A sample shows one such try without the others, so its shape must give it away.

use doorstep_wire::Name;

/// Endings of outside names that are unlikely as the name of a Service or a namespace.
const ENDINGS: [&[u8]; 7] = [b"com", b"net", b"org", b"io", b"edu", b"gov", b"local"];
/// `HOST.SERVICE.NAMESPACE`. Longer names under `svc` have labels that begin with an underscore.
const LONGEST_SERVICE_NAME: usize = 3;
/// A name with five dots is not searched for first.
const MAX_KNOWN_LABELS: usize = 5;

#[derive(Clone)]
pub struct SearchPath {
    /// As the last evident miss showed it.
    cluster_domain: Name,
}

impl Default for SearchPath {
    fn default() -> SearchPath {
        SearchPath { cluster_domain: "cluster.local".parse().expect("a valid name") }
    }
}

impl SearchPath {
    /// The name that the pod was looking for, if `missing` is that with a search domain appended.
    /// `is_known` says whether a name was found to be so before.
    pub fn meant(&mut self, missing: &Name, is_known: impl Fn(&Name) -> bool) -> Option<Name> {
        let front = |labels: usize| Name::under(missing.labels().take(labels), &Name::root()).ok();
        // One label alone is what the search path is for.
        let length = self.evident_length(missing).filter(|&length| length > 1);
        length.and_then(front).or_else(|| {
            let longest = missing.labels().count().min(MAX_KNOWN_LABELS + 1);
            (2..longest).rev().filter_map(front).find(is_known)
        })
    }

    /// How many labels stand before the search domain, if the name's shape shows one. Learns the cluster's domain from it.
    fn evident_length(&mut self, missing: &Name) -> Option<usize> {
        let in_domain =
            missing.labels_under(&self.cluster_domain).map(|labels| (labels.clone().count(), labels.last()));
        let svc = match in_domain {
            Some((count, Some(b"svc"))) => count - 1,
            Some((_, Some(b"pod"))) => return None,
            Some((count, _)) => return Some(count),
            None => missing.labels().enumerate().filter(|(_, label)| label == b"svc").last()?.0,
        };
        let is_ending = |index: usize| missing.labels().nth(index).is_some_and(|label| ENDINGS.contains(&label));
        let is_too_long = svc > LONGEST_SERVICE_NAME && missing.labels().all(|label| label[0] != b'_');
        let length = match svc {
            2.. if is_ending(svc - 1) => svc,
            3.. if is_ending(svc - 2) || is_too_long => svc - 1,
            _ => return None,
        };
        self.cluster_domain = Name::from_wire(missing.suffixes().nth(svc + 1)?).filter(|domain| !domain.is_root())?;
        Some(length)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn meant(path: &mut SearchPath, missing: &str) -> Option<String> {
        path.meant(&missing.parse().unwrap(), |name| name.to_string() == "shop.example.").map(|name| name.to_string())
    }

    #[test]
    fn each_step_of_the_search_path_leads_to_the_name_that_was_meant() {
        for domain in ["cluster.local", "k8s.corp.example"] {
            let path = &mut SearchPath::default();
            for name in ["example.org.", "api.example.com.", "shop.example.", "db.prod.svc.cluster.local."] {
                for step in ["web.svc.", "svc.", ""] {
                    assert_eq!(meant(path, &format!("{name}{step}{domain}")).as_deref(), Some(name), "{step}{domain}");
                }
            }
            assert_eq!(meant(path, "shop.example.ec2.internal").as_deref(), Some("shop.example."));
        }
    }

    #[test]
    fn a_name_that_is_really_missing_is_no_miss() {
        for name in [
            "typo.web.svc.cluster.local",
            "db-2.db.web.svc.cluster.local",
            "_http._tcp.typo.web.svc.cluster.local",
            "10-0-0-1.web.pod.cluster.local",
            "typo.cluster.local",
            "cluster.local",
            "svc",
            "a.b.example.org",
            "shop.example",
            ".",
        ] {
            assert_eq!(meant(&mut SearchPath::default(), name), None, "{name}");
        }
    }
}
