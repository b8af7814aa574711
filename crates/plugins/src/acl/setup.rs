use std::collections::HashMap;
use std::net::IpAddr;

use doorstep_corefile::{Diagnostic, Directive, Word};
use doorstep_server::Setup;
use doorstep_wire::Rtype;
use ipnet::IpNet;

use super::{Acl, Action, Networks, Rule};
use crate::common::network::unmapped;

const ACTIONS: [(&str, Action); 4] =
    [("allow", Action::Allow), ("block", Action::Block), ("filter", Action::Filter), ("drop", Action::Drop)];

pub fn read(directives: &[Directive], setup: &mut Setup<'_>) -> Acl {
    let (mut acl, mut table_of_zones) = (Acl::default(), HashMap::new());
    let read = setup.each(directives, |setup, directive| {
        let rules = setup.each(&directive.options, read_rule);
        warn_of_dead_rules(&rules, setup);
        let is_whole = rules.len() == directive.options.len();
        let table =
            *table_of_zones.entry(setup.zones(&directive.args)?.as_slice().to_vec()).or_insert_with_key(|zones| {
                for zone in zones {
                    let position = acl.zones.insert(zone.clone());
                    acl.tables_of_zone.resize_with(acl.zones.as_slice().len(), Default::default);
                    acl.tables_of_zone[position].push(acl.tables.len());
                }
                acl.tables.push(Networks::default());
                acl.tables.len() - 1
            });
        for (rule, networks) in rules {
            networks.into_iter().for_each(|network| acl.tables[table].insert(network, acl.rules.len()));
            acl.rules.push(rule);
        }
        Ok(is_whole)
    });
    if read.iter().all(|&is_whole| is_whole) && acl.rules.iter().all(|rule| rule.action == Action::Allow) {
        let warning = directives[0].name.warning("this `acl` stops nothing: a query that matches no rule is allowed");
        setup.report(warning.help("end its rules with `block`"));
    }
    acl
}

fn everyone() -> [IpNet; 2] {
    [IpNet::V4(Default::default()), IpNet::V6(Default::default())]
}

fn warn_of_dead_rules(rules: &[(Rule, Vec<IpNet>)], setup: &mut Setup<'_>) {
    let takes_all = |(rule, networks): &(Rule, Vec<IpNet>)| {
        rule.types.is_empty() && everyone().iter().all(|all| networks.contains(all))
    };
    if let Some([(general, _), (dead, _), ..]) = rules.iter().position(takes_all).map(|at| &rules[at..]) {
        let warning = dead.span.warning(format!("this rule is never reached: the one at {} takes all", general.span));
        setup.report(
            warning.help("the first rule that matches decides, so put the general one last").mentions(&general.span),
        );
    }
}

fn read_rule(setup: &mut Setup<'_>, line: &Directive) -> Result<(Rule, Vec<IpNet>), Diagnostic> {
    let action = Word { text: line.name.text.to_lowercase(), ..line.name.clone() }.choice(&ACTIONS)?;
    line.no_options()?;
    let is = |word: &Word, keyword: &str| word.text.eq_ignore_ascii_case(keyword);
    let (mut types, mut networks, mut all_types, mut has_net) = (Vec::new(), Vec::new(), false, false);
    for section in line.args.chunk_by(|_, next| !is(next, "type") && !is(next, "net")) {
        let (keyword, values) = (&section[0], &section[1..]);
        if !is(keyword, "type") && !is(keyword, "net") {
            return Err(keyword.invalid("`type` or `net`").help("write it like `block type AAAA net 10.0.0.0/8`"));
        }
        if values.is_empty() {
            return Err(keyword.error(format!("`{}` has no values", keyword.text)).help("list some, or write `*`"));
        }
        has_net |= is(keyword, "net");
        for value in values.iter().filter(|value| !setup.is_placeholder(value)) {
            match (is(keyword, "type"), value.text == "*") {
                (true, true) => all_types = true,
                (true, false) => types.push(read_type(value)?),
                (false, true) => networks.extend(everyone()),
                (false, false) => networks.push(read_network(value)?),
            }
        }
    }
    if all_types {
        types.clear();
    }
    if !has_net {
        networks.extend(everyone());
    }
    Ok((Rule { action, types, span: line.name.span.clone() }, networks))
}

fn read_type(word: &Word) -> Result<Rtype, Diagnostic> {
    let rtype = word.text.parse().ok().filter(|_| word.text == word.text.to_uppercase());
    rtype.ok_or_else(|| word.invalid("a record type").help("write it in capitals, like `AAAA`, or write `*`"))
}

fn read_network(word: &Word) -> Result<IpNet, Diagnostic> {
    let network = word.text.parse().or_else(|_| word.text.parse::<IpAddr>().map(IpNet::from));
    network.map(unmapped).map_err(|_| word.invalid("a network").help("write it like `10.0.0.0/8`, `fd00::1` or `*`"))
}
