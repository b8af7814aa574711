//! Host patterns: `node[01:20]`, `rack[a:f]`, `host:2222`.

use crate::limits;

const LETTERS: &str = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
const LONGEST: usize = 300;

/// The names that `pattern` stands for, if there are at most `room`.
pub fn expand(pattern: &str, room: usize) -> Result<Vec<String>, String> {
    if pattern.len() > LONGEST {
        return Err(format!("a host's name may have at most {LONGEST} characters"));
    }
    let too_many = || format!("the inventory lists more than {} hosts", limits::HOSTS);
    let mut rest = without_port(pattern);
    let mut names = vec![String::new()];
    while let Some((head, tail)) = rest.split_once('[') {
        let bad = || format!("`{pattern}` has a bad range; write it as `[1:9]`, `[01:20:2]` or `[a:f]`");
        let (range, tail) = tail.split_once(']').ok_or_else(bad)?;
        let parts: Vec<String> = values(range).ok_or_else(bad)?.take(room + 1).collect();
        if names.len().saturating_mul(parts.len()) > room {
            return Err(too_many());
        }
        names = names.iter().flat_map(|name| parts.iter().map(move |part| format!("{name}{head}{part}"))).collect();
        rest = tail;
    }
    names.iter_mut().for_each(|name| name.push_str(rest));
    if names.len() > room { Err(too_many()) } else { Ok(names) }
}

fn without_port(pattern: &str) -> &str {
    let Some((host, _)) = pattern.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()) else {
        return pattern;
    };
    let bracketed = host.strip_prefix('[').and_then(|host| host.strip_suffix(']'));
    if let Some(address) = bracketed.filter(|address| address.parse::<std::net::IpAddr>().is_ok()) {
        return address;
    }
    let is_ipv6 = host.split('[').next().is_some_and(|head| head.contains(':'));
    if is_ipv6 { pattern } else { host }
}

fn values(range: &str) -> Option<Box<dyn Iterator<Item = String>>> {
    let (first, last, step) = match range.split(':').collect::<Vec<_>>()[..] {
        [first, last] => (first, last, 1),
        [first, last, step] => (first, last, step.parse().ok().filter(|step| *step > 0)?),
        _ => return None,
    };
    let letter = |text: &str| LETTERS.find(text).filter(|_| text.len() == 1);
    if let (Some(first), Some(last)) = (letter(first), letter(last)) {
        return Some(Box::new(LETTERS.get(first..=last)?.chars().step_by(step).map(String::from)));
    }
    let width = if first.starts_with('0') { first.len() } else { 0 };
    let first: u64 = if first.is_empty() { 0 } else { first.parse().ok()? };
    Some(Box::new((first..=last.parse().ok()?).step_by(step).map(move |number| format!("{number:0width$}"))))
}
