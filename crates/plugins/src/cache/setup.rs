//! Reads `cache [TTL] [ZONES...] { ... }`.

use std::time::Duration;

use doorstep_corefile::{Diagnostic, Directive, Span, Word};
use doorstep_server::{Setup, Zones};

use super::entry::{Entry, Kind, Millis};

const OPTIONS: &[&str] =
    &["success", "denial", "prefetch", "serve_stale", "serve_stale_policy", "servfail", "disable", "keepttl"];
const MAX_TTL: u32 = i32::MAX as u32;
/// The limit of RFC 2308 for SERVFAIL, and of RFC 8767 for the pause between refreshes.
const FIVE_MINUTES: Duration = Duration::from_secs(300);

pub struct Settings {
    pub span: Span,
    pub zones: Zones,
    /// Then every query that reaches the block is in them.
    pub has_block_zones: bool,
    /// By [`Kind`].
    pub kinds: [Limits; 2],
    pub servfail_ttl: u32,
    pub prefetch: Option<Prefetch>,
    pub stale: Option<Stale>,
    pub prefers_positive: bool,
    pub keep_ttl: bool,
}

pub struct Limits {
    pub capacity: usize,
    pub max_ttl: u32,
    pub min_ttl: u32,
    pub disabled: Zones,
}

pub struct Prefetch {
    amount: u16,
    gap_seconds: i64,
    percentage: u64,
}

pub struct Stale {
    limit: Millis,
    pub refresh: Refresh,
    pub ttl: u32,
    /// The pause after a refresh fails.
    pub recheck: Millis,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Refresh {
    Immediate,
    Verify { timeout: Option<Duration> },
}

impl Prefetch {
    /// Counts a use of the entry, and says whether it is popular and near its end.
    pub fn is_due(&self, entry: &mut Entry, now: Millis) -> bool {
        let second = now / 1000;
        let is_lapsed = second - i64::from(entry.last_used) > self.gap_seconds;
        (entry.streak, entry.last_used) = (if is_lapsed { 1 } else { entry.streak.saturating_add(1) }, second as i32);
        let threshold = (u64::from(entry.ttl) * self.percentage).div_ceil(100);
        entry.streak >= self.amount && u64::from(entry.seconds_left(now)) <= threshold
    }
}

impl Settings {
    pub fn read(directive: &Directive, setup: &mut Setup<'_>) -> Result<Settings, Diagnostic> {
        let (ttl, zones) = match directive.args.split_first() {
            Some((first, rest)) if first.text.parse::<i64>().is_ok() => (Some(first.capped(1..=MAX_TTL)?), rest),
            Some((first, rest)) if setup.is_placeholder(first) => (None, rest),
            _ => (None, directive.args.as_slice()),
        };
        if let Some(word) = zones.first().filter(|word| doorstep_corefile::parse_duration(&word.text).is_some()) {
            let warning = word.warning(format!("`{}` is read as a zone, so other names are not cached", word.text));
            setup.report(warning.help("write the TTL in seconds, without a unit"));
        }
        let limits = |max_ttl| Limits {
            capacity: 9984,
            max_ttl: ttl.unwrap_or(max_ttl),
            min_ttl: 5,
            disabled: Zones::default(),
        };
        let mut settings = Settings {
            span: directive.name.span.clone(),
            zones: setup.zones(zones)?,
            has_block_zones: zones.is_empty(),
            kinds: [limits(3600), limits(1800)],
            servfail_ttl: 5,
            prefetch: None,
            stale: None,
            prefers_positive: false,
            keep_ttl: false,
        };
        setup.each(&directive.options, |_, option| settings.read_option(directive, option));
        let has = |name: &str| directive.options.iter().find(|option| option.name.text == name);
        if let (Some(policy), None) = (has("serve_stale_policy"), has("serve_stale")) {
            return Err(policy
                .name
                .error("`serve_stale_policy` needs `serve_stale`")
                .help("add `serve_stale`, or remove this line"));
        }
        settings.prefers_positive &= settings.stale.is_some();
        Ok(settings)
    }

    pub fn stale_for(&self) -> Millis {
        self.stale.as_ref().map_or(0, |stale| stale.limit)
    }

    pub fn verify_timeout(&self) -> Option<Duration> {
        match self.stale.as_ref()?.refresh {
            Refresh::Verify { timeout } => timeout,
            Refresh::Immediate => None,
        }
    }

    fn read_option(&mut self, directive: &Directive, option: &Directive) -> Result<(), Diagnostic> {
        option.no_options()?;
        match option.name.text.as_str() {
            "success" => self.kinds[Kind::Success as usize].read(option)?,
            "denial" => self.kinds[Kind::Denial as usize].read(option)?,
            "prefetch" => self.prefetch = read_prefetch(option)?,
            "serve_stale" => self.stale = Some(read_stale(option)?).filter(|stale| stale.limit > 0),
            "serve_stale_policy" => {
                self.prefers_positive = option.exactly::<1>()?[0].keyword(&[("prefer_positive", true)])?
            }
            "servfail" => self.servfail_ttl = within_five_minutes(&option.exactly::<1>()?[0])?.as_secs() as u32,
            "disable" => {
                let words = option.at_least(1)?;
                let kind = words[0].choice(&Kind::ALL.map(|kind| (kind.name(), kind)))?;
                self.kinds[kind as usize].disabled =
                    if words.len() > 1 { Zones::parse(&words[1..])? } else { Zones::all() };
            }
            "keepttl" => self.keep_ttl = option.exactly::<0>().map(|_| true)?,
            _ => return Err(directive.unknown_option(option, OPTIONS)),
        }
        Ok(())
    }
}

impl Limits {
    fn read(&mut self, option: &Directive) -> Result<(), Diagnostic> {
        let words = option.between(1, 3)?;
        // CoreDNS raises a small capacity the same way.
        self.capacity = words[0].capped(0..=MAX_TTL as usize)?.max(1024);
        self.max_ttl = words.get(1).map_or(Ok(self.max_ttl), |word| word.capped(1..=MAX_TTL))?;
        self.min_ttl = words.get(2).map_or(Ok(self.min_ttl), |word| word.capped(0..=MAX_TTL))?;
        Ok(())
    }
}

fn read_prefetch(option: &Directive) -> Result<Option<Prefetch>, Diagnostic> {
    let words = option.between(1, 3)?;
    let amount = words[0].capped(0..=u32::MAX)?.try_into().unwrap_or(u16::MAX);
    let gap_seconds = words.get(1).map_or(Ok(60), |word| word.duration().map(|gap| millis(gap) / 1000))?;
    let percentage = words.get(2).map_or(Ok(10), |word| {
        let number = word.text.strip_suffix('%').and_then(|number| number.parse().ok());
        number
            .filter(|number| (10..=90).contains(number))
            .ok_or_else(|| word.invalid("a percentage from `10%` to `90%`"))
    })?;
    Ok((amount > 0).then_some(Prefetch { amount, gap_seconds, percentage }))
}

fn read_stale(option: &Directive) -> Result<Stale, Diagnostic> {
    let verifies =
        option.args.get(1).map_or(Ok(false), |word| word.keyword(&[("immediate", false), ("verify", true)]))?;
    let words = option.between(0, 4 + usize::from(verifies))?;
    let limit = words.first().map_or(Ok(Duration::from_secs(3600)), Word::duration)?;
    let mut rest = words.iter().skip(2);
    let timeout = if verifies { rest.next().map(Word::duration).transpose()? } else { None };
    let refresh = if verifies {
        Refresh::Verify { timeout: timeout.filter(|timeout| !timeout.is_zero()) }
    } else {
        Refresh::Immediate
    };
    let ttl = rest.next().map_or(Ok(0), |word| {
        let ttl = word.duration()?;
        ttl.as_secs()
            .try_into()
            .ok()
            .filter(|_| ttl.subsec_nanos() == 0)
            .ok_or_else(|| word.invalid("a TTL in whole seconds, such as `30s`"))
    })?;
    Ok(Stale {
        limit: millis(limit),
        refresh,
        ttl,
        recheck: rest.next().map(within_five_minutes).transpose()?.map_or(0, millis),
    })
}

fn within_five_minutes(word: &Word) -> Result<Duration, Diagnostic> {
    Some(word.duration()?).filter(|time| *time <= FIVE_MINUTES).ok_or_else(|| word.invalid("at most `5m`"))
}

fn millis(duration: Duration) -> Millis {
    duration.as_millis().min(i64::MAX as u128 / 4) as Millis
}
