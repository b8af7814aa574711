//! node-cache's firewall rules, and the change that brings a host to them. No I/O.

use std::fmt::{self, Display, Write};
use std::net::IpAddr;

/// Input for `iptables-restore` that prints the four chains and changes nothing. `iptables-save` would also read
/// kube-proxy's NAT table, which can take more memory than the container has.
pub(crate) const LIST: &str = "*raw\n-S PREROUTING\n-S OUTPUT\nCOMMIT\n*filter\n-S INPUT\n-S OUTPUT\nCOMMIT\n";

#[derive(Clone, Copy, PartialEq)]
enum Table {
    Raw,
    Filter,
}

impl Table {
    fn name(self) -> &'static str {
        match self {
            Self::Raw => "raw",
            Self::Filter => "filter",
        }
    }

    /// The comments are node-cache's to the letter, so that each program knows the rules that the other left.
    fn comment_and_target(self) -> (&'static str, &'static str) {
        match self {
            Self::Raw => ("NodeLocal DNS Cache: skip conntrack", "NOTRACK"),
            Self::Filter => ("NodeLocal DNS Cache: allow DNS traffic", "ACCEPT"),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Rule {
    table: Table,
    chain: &'static str,
    /// iptables' letter for the end that the cache is: `s`ource or `d`estination.
    end: char,
    protocol: &'static str,
    address: IpAddr,
    port: u16,
}

impl Rule {
    /// The rules for one address, in the order in which node-cache inserts them.
    pub(crate) fn all(address: IpAddr, dns_port: u16, health_port: u16) -> Vec<Self> {
        let mut rules = Vec::new();
        for (table, chain, end, protocols, port) in [
            (Table::Raw, "PREROUTING", 'd', &["tcp", "udp"][..], dns_port),
            (Table::Filter, "INPUT", 'd', &["tcp", "udp"], dns_port),
            (Table::Raw, "OUTPUT", 's', &["tcp", "udp"], dns_port),
            (Table::Filter, "OUTPUT", 's', &["tcp", "udp"], dns_port),
            (Table::Raw, "OUTPUT", 'd', &["tcp", "udp"], dns_port),
            (Table::Raw, "OUTPUT", 'd', &["tcp"], health_port),
            (Table::Raw, "OUTPUT", 's', &["tcp"], health_port),
        ] {
            for protocol in protocols {
                let rule = Self { table, chain, end, protocol, address, port };
                if !rules.contains(&rule) {
                    rules.push(rule);
                }
            }
        }
        rules
    }

    /// What tells this rule from any other. Releases of iptables differ in how they order and spell the rest.
    fn marks(&self) -> [String; 5] {
        let Self { chain, end, protocol, address, port, .. } = self;
        let bits = if address.is_ipv4() { 32 } else { 128 };
        [
            format!("{chain} "),
            format!("-{end} {address}/{bits} "),
            format!("-p {protocol} "),
            format!("--{end}port {port} "),
            format!("--comment \"{}\" ", self.table.comment_and_target().0),
        ]
    }

    /// Its copies in the output of [`LIST`], each without the leading `-A`.
    fn copies<'a>(&self, listing: &'a str) -> Vec<&'a str> {
        let marks = self.marks();
        let rules = listing.lines().filter_map(|line| line.strip_prefix("-A "));
        rules.filter(|rule| rule.starts_with(&marks[0]) && marks.iter().all(|mark| rule.contains(mark))).collect()
    }
}

impl Display for Rule {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let [chain, address, protocol, port, comment] = self.marks();
        let target = self.table.comment_and_target().1;
        write!(out, "{chain}{address}{protocol}-m {} {port}-m comment {comment}-j {target}", self.protocol)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Goal {
    EachOnce,
    None,
}

/// Input for `iptables-restore` that takes the host from `listing` to `goal`. Empty if it is there already.
pub(crate) fn change(rules: &[Rule], listing: &str, goal: Goal) -> String {
    // Untracked packets need their ACCEPT, so that comes first and goes last.
    let (tables, wanted) = match goal {
        Goal::EachOnce => ([Table::Filter, Table::Raw], 1),
        Goal::None => ([Table::Raw, Table::Filter], 0),
    };
    let mut script = String::new();
    for table in tables {
        let mut commands = String::new();
        for rule in rules.iter().filter(|rule| rule.table == table) {
            let copies = rule.copies(listing);
            let lacking = copies.len() < wanted;
            commands.extend(copies.iter().skip(wanted).flat_map(|copy| ["-D ", copy, "\n"]));
            if lacking {
                let _ = writeln!(commands, "-I {rule}");
            }
        }
        if !commands.is_empty() {
            let _ = write!(script, "*{}\n{commands}COMMIT\n", table.name());
        }
    }
    script
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rules(address: &str) -> Vec<Rule> {
        Rule::all(address.parse().unwrap(), 53, 8080)
    }

    fn listing(rules: &[Rule]) -> String {
        rules.iter().map(|rule| format!("-A {rule}\n")).collect()
    }

    fn count(script: &str, command: &str) -> usize {
        script.lines().filter(|line| line.starts_with(command)).count()
    }

    #[test]
    fn a_bare_host_gets_twelve_rules_with_the_accepts_first() {
        let script = change(&rules("169.254.25.10"), "-P INPUT DROP\n", Goal::EachOnce);
        assert_eq!(count(&script, "-I "), 12);
        assert!(script.starts_with(
            "*filter\n-I INPUT -d 169.254.25.10/32 -p tcp -m tcp --dport 53 \
             -m comment --comment \"NodeLocal DNS Cache: allow DNS traffic\" -j ACCEPT\n"
        ));
    }

    #[test]
    fn f26_rules_are_known_however_iptables_spells_them() {
        let rules = rules("169.254.25.10");
        let listing = listing(&rules);
        for spelling in [listing.replace("-j NOTRACK", "-j CT --notrack"), listing.replace("-m udp ", ""), listing] {
            assert_eq!(change(&rules, &spelling, Goal::EachOnce), "");
        }
    }

    #[test]
    fn f26_duplicates_are_removed() {
        let rules = rules("fd00::10");
        let listing = listing(&rules).repeat(100);
        let script = change(&rules, &listing, Goal::EachOnce);
        assert_eq!((count(&script, "-D "), count(&script, "-I ")), (99 * 12, 0));
        assert_eq!(count(&change(&rules, &listing, Goal::None), "-D "), 100 * 12);
    }

    #[test]
    fn similar_rules_are_not_ours() {
        let ours = rules("169.254.25.1");
        let mut others = listing(&rules("169.254.25.10"));
        others += &listing(&Rule::all(ours[0].address, 5353, 808));
        others += &listing(&ours).replace("NodeLocal", "Another");
        assert_eq!(change(&ours, &others, Goal::None), "");
    }

    #[test]
    fn one_port_for_dns_and_health_gives_no_rule_twice() {
        assert_eq!(Rule::all("169.254.25.10".parse().unwrap(), 53, 53).len(), 10);
    }
}
