//! The two classic wastes in a cluster's DNS, each with its remedy.

use serde::Serialize;

use crate::report::{Count, Scope};
use crate::traffic::{Topic, Traffic, ratio};

/// Less is not worth a change of configuration.
const LEAST_SHARE: f64 = 0.05;
const LEAST_QUERIES: u64 = 3;

#[derive(Serialize)]
pub struct Finding {
    pub kind: &'static str,
    pub queries: u64,
    pub share: f64,
    /// It follows the share in a sentence.
    #[serde(skip)]
    pub what: String,
    pub remedy: &'static str,
    pub names: Vec<Count>,
}

pub fn find(traffic: &Traffic, scope: &Scope<'_>, suppresses_aaaa: bool) -> Vec<Finding> {
    let finding = |kind, queries, what, remedy, topic| {
        // A name that has had an IPv6 address is no example of waste.
        let names = traffic.ranked(topic).into_iter().filter(|&(_, [_, answered, _])| answered == 0);
        let names = names.take(scope.rows).map(|row| Count::of(&row)).collect();
        let share =
            ratio(queries, traffic.estimated).filter(|&share| share >= LEAST_SHARE && queries >= LEAST_QUERIES)?;
        Some(Finding { kind, queries, share, what, remedy, names })
    };

    let searchers = traffic.ranked_by(Topic::Clients, |[.., search_misses]| search_misses);
    let searcher = searchers.first().and_then(|(subject, _)| subject.client);
    let searcher = searcher.map(|address| scope.pods.get(&address).cloned().unwrap_or_else(|| address.to_string()));
    let search_path = finding(
        "search_path",
        traffic.search_misses,
        format!("are search-path misses, led by {}", searcher.unwrap_or_default()),
        "Lower `ndots` in the pod's dnsConfig, or end outside names with a dot.",
        Topic::SearchMisses,
    );

    let what = match traffic.aaaa_answered {
        0 => "ask for AAAA, which never has an answer here",
        _ => "ask for AAAA and get no address",
    };
    let remedy = match suppresses_aaaa {
        true => "`no_aaaa` answers them here. The dnsConfig option `no-aaaa` stops them (glibc).",
        false => "If pods have no IPv6, add `no_aaaa` (Kubespray: nodelocaldns_suppress_aaaa).",
    };
    let aaaa = finding("aaaa", traffic.aaaa_empty, what.to_owned(), remedy, Topic::Aaaa);
    search_path.into_iter().chain(aaaa).collect()
}
