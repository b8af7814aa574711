//! Reads `forward FROM TO... { ... }`.

use std::net::SocketAddr;
use std::time::Duration;

use doorstep_corefile::{Diagnostic, Directive, Word};
use doorstep_server::{Setup, Zones, parse_zones};
use doorstep_upstream::{Forwarder, HealthCheck, Policy, Settings};
use doorstep_wire::{Name, Rcode};

use super::address::parse_address;
use super::tls::TlsOptions;
use super::{Forward, Rule, targets};
use crate::common::joined;

#[rustfmt::skip]
const OPTIONS: &[&str] = &[
    "except", "force_tcp", "prefer_udp", "expire", "max_age", "max_idle_conns", "read_timeout", "max_fails",
    "max_connect_attempts", "tls", "tls_servername", "policy", "health_check", "max_concurrent", "next",
    "next_on_nodata", "failfast_all_unhealthy_upstreams", "failover", "source_address", "resolver",
];

/// Times are capped here, which is as good as never and leaves room for arithmetic.
const LONGEST: Duration = Duration::from_secs(10 * 365 * 86_400);

#[derive(Default)]
struct Options<'a> {
    settings: Settings,
    except: Zones,
    tls: TlsOptions<'a>,
    resolvers: Vec<SocketAddr>,
    max_concurrent: Option<usize>,
    next: Vec<Rcode>,
    next_on_nodata: bool,
}

pub fn read_rule(setup: &mut Setup<'_>, directive: &Directive) -> Result<Rule, Diagnostic> {
    let directive = &*joined::split(directive);
    let mut options = Options::default();
    setup.each(&directive.options, |setup, option| options.read(setup, directive, option));
    let words = directive
        .at_least(2)
        .map_err(|fault| fault.help("name a zone and then its upstreams, as in `forward . 192.0.2.53`"))?;
    let from = setup.zones(&words[..1])?.as_slice().to_vec();
    if let Some(word) = words[1..].iter().find(|word| OPTIONS.contains(&word.text.as_str())) {
        let fault = word.error(format!("`{}` is an option, not an upstream", word.text));
        return Err(fault.help("put it on a line of its own, in a `{ }` block"));
    }
    let targets = targets::read(setup, &words[1..], &options.tls, &options.resolvers)?;

    // A loop probe must be a name that both this rule and this block take.
    let served = setup.keys().iter().find_map(|key| from.iter().find_map(|from| overlap(from, &key.zone))).cloned();
    let is_known = !setup.is_placeholder(&words[0]) && setup.keys().iter().all(|key| !key.is_placeholder);
    if served.is_none() && is_known && !setup.has("rewrite") {
        let warning = words[0]
            .warning(format!("this block gets no queries for `{}`, so this line forwards nothing", words[0].text));
        setup.report(warning.help("the first word is the zone to forward: write `.` for all that the block gets"));
    }
    let Options { settings, except, max_concurrent, next, next_on_nodata, .. } = options;
    Ok(Rule {
        span: directive.name.span.clone(),
        loop_zone: served.filter(|_| setup.has("loop")),
        from,
        except,
        forwarder: Forwarder::new(targets, settings),
        max_concurrent,
        concurrent: 0.into(),
        next,
        next_on_nodata,
    })
}

/// The zone that holds just the names that both hold, if there are any.
fn overlap<'a>(one: &'a Name, other: &'a Name) -> Option<&'a Name> {
    if one.is_within(other) { Some(one) } else { other.is_within(one).then_some(other) }
}

/// A rule behind one for a parent zone never gets a query.
pub fn warn_of_shadowed(forward: &Forward, setup: &mut Setup<'_>) {
    for (index, rule) in forward.rules.iter().enumerate() {
        let earlier =
            forward.first_rule(&rule.from[0], 0).filter(|first| *first < index).map(|first| &forward.rules[first]);
        if let Some(earlier) =
            earlier.filter(|earlier| earlier.next.is_empty() && !earlier.next_on_nodata && earlier.except.is_empty())
        {
            let warning =
                rule.span.warning(format!("the `forward` at {} takes all of these names first", earlier.span));
            setup.report(
                warning
                    .mentions(&earlier.span)
                    .help("put the line for the longer zone first, or give the other an `except`"),
            );
        }
    }
}

impl<'a> Options<'a> {
    fn read(&mut self, setup: &Setup<'_>, directive: &Directive, option: &'a Directive) -> Result<(), Diagnostic> {
        option.no_options()?;
        if option.args.iter().any(|word| setup.is_placeholder(word)) && OPTIONS.contains(&option.name.text.as_str()) {
            return Ok(());
        }
        let settings = &mut self.settings;
        let one = || option.exactly::<1>().map(|[word]| word);
        let flag = || option.exactly::<0>().map(|_| true);
        let time = || Ok::<_, Diagnostic>(one()?.duration()?.min(LONGEST));
        // In CoreDNS, 0 stands for no limit.
        let limit = || Ok::<_, Diagnostic>(Some(one()?.capped(0..=i32::MAX as usize)?).filter(|&limit| limit > 0));
        match option.name.text.as_str() {
            "except" => {
                for word in option.at_least(1)?.iter().filter(|word| !word.text.is_empty()) {
                    parse_zones(word)?.into_iter().for_each(|zone| _ = self.except.insert(zone));
                }
            }
            "force_tcp" => settings.force_tcp = flag()?,
            "prefer_udp" => settings.prefer_udp = flag()?,
            "expire" => settings.expire = time()?,
            "max_age" => settings.max_age = Some(time()?).filter(|age| !age.is_zero()).unwrap_or(LONGEST),
            "max_idle_conns" => settings.max_idle_connections = limit()?.unwrap_or(usize::MAX),
            "read_timeout" => {
                settings.read_timeout = Some(time()?)
                    .filter(|time| !time.is_zero())
                    .ok_or_else(|| option.args[0].invalid("a time above 0"))?;
            }
            "max_fails" => settings.max_fails = one()?.integer(0..=u32::MAX)?,
            "max_connect_attempts" => settings.max_attempts = Some(limit()?.unwrap_or(usize::MAX)),
            "tls" => self.tls.files = option.between(0, 3)?,
            "tls_servername" => self.tls.server_name = Some(one()?).filter(|name| !name.text.is_empty()),
            "policy" => {
                let policies = [
                    ("random", Policy::Random),
                    ("round_robin", Policy::RoundRobin),
                    ("sequential", Policy::Sequential),
                ];
                settings.policy = one()?.choice(&policies)?;
            }
            "health_check" => read_health_check(option, &mut settings.health_check)?,
            "max_concurrent" => self.max_concurrent = limit()?,
            "next" => self.next.extend(rcodes(option)?),
            "next_on_nodata" => self.next_on_nodata = flag()?,
            "failfast_all_unhealthy_upstreams" => settings.fail_fast = flag()?,
            "failover" => {
                let rcodes = rcodes(option)?;
                if let Some(position) = rcodes.iter().position(|rcode| *rcode == Rcode::NOERROR) {
                    return Err(option.args[position].error("NOERROR is no reason to fail over").help("remove it"));
                }
                settings.failover.extend(rcodes);
            }
            "source_address" => {
                settings.source = Some(one()?.text.parse().map_err(|_| option.args[0].invalid("an IP address"))?)
            }
            "resolver" => {
                let read = |word: &Word| parse_address(&word.text, 53).ok_or_else(|| word.invalid("an IP address"));
                self.resolvers = option.at_least(1)?.iter().map(read).collect::<Result<_, _>>()?;
            }
            "doh_method" => {
                let fault = option.name.error("Doorstep has no `doh_method`: it does not forward over HTTPS");
                return Err(fault.help("remove it, and use plain DNS or `tls://`").only_here());
            }
            _ => return Err(directive.unknown_option(option, OPTIONS)),
        }
        Ok(())
    }
}

fn read_health_check(option: &Directive, check: &mut HealthCheck) -> Result<(), Diagnostic> {
    check.interval = option.at_least(1)?[0].duration()?.min(LONGEST);
    let mut words = option.args[1..].iter();
    while let Some(word) = words.next() {
        if word.choice(&[("no_rec", false), ("domain", true)])? {
            let name =
                words.next().ok_or_else(|| word.error("`domain` needs a name").help("as in `domain example.org`"))?;
            check.name = name.text.parse().map_err(|_| name.invalid("a domain name"))?;
        } else {
            check.recursive = false;
        }
    }
    Ok(())
}

fn rcodes(option: &Directive) -> Result<Vec<Rcode>, Diagnostic> {
    let read = |word: &Word| {
        word.text.parse().map_err(|()| word.invalid("an rcode, such as `SERVFAIL`").suggest(&word.text, Rcode::names()))
    };
    option.at_least(1)?.iter().map(read).collect()
}
