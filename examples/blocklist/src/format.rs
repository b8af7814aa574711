//! The lines of published lists: hosts-style, plain, wildcard and Adblock's rules for whole domains.

use std::net::IpAddr;

use doorstep::plugin::wire::Name;

/// What to write instead.
type Help = &'static str;

const FORMS: Help = "write `example.org`, `*.example.org`, `||example.org^` or `0.0.0.0 example.org`";

/// Each line with its offset, whether it ends in LF, CRLF or CR.
pub fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    // Files that were joined with `cat` have a byte order mark in the middle.
    let lines = text.lines().flat_map(|line| line.split('\r')).map(|line| line.trim_start_matches('\u{feff}').trim());
    lines.map(move |line| (line.as_ptr().addr() - text.as_ptr().addr(), line))
}

/// The domains that a line lists.
pub fn domains(line: &str) -> Result<Vec<Name>, Help> {
    if line.is_empty() || line.starts_with(['#', '!', ';']) || line.starts_with("[Adblock") {
        return Ok(Vec::new());
    }
    let mut words = line.split('#').next().unwrap_or_default().split_whitespace().peekable();
    if words.next().is_some_and(is_address) && words.peek().is_some() {
        return words.filter(|word| !is_the_hosts_own(word)).map(domain).collect();
    }
    // Here only a word can begin a comment: Adblock's `example.org##.banner` hides a part of a page, not the site.
    let mut words = line.split_whitespace().take_while(|word| !word.starts_with('#'));
    match (words.next(), words.next()) {
        // A stray word, such as a column's title, must not block a top-level domain.
        (Some(word), None) if word.trim_end_matches('.').contains(['.', '^']) => Ok(vec![domain(word)?]),
        _ => Err(FORMS),
    }
}

pub fn domain(word: &str) -> Result<Name, Help> {
    let in_rule = word.strip_prefix("||").and_then(|rule| rule.strip_suffix('^'));
    let text = in_rule.or(word.strip_prefix("*.")).or(word.strip_prefix('.')).unwrap_or(word);
    if !text.is_ascii() {
        return Err("write an international name in its `xn--` form");
    }
    if is_address(text) {
        return Err("list domains, not addresses");
    }
    let is_host_name = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
    text.parse().ok().filter(|name: &Name| is_host_name && !name.is_root()).ok_or(FORMS)
}

fn is_address(word: &str) -> bool {
    word.split('%').next().is_some_and(|address| address.parse::<IpAddr>().is_ok())
}

/// Hosts-style lists begin with the usual lines of `/etc/hosts`. One of them, `local`, would block `cluster.local`.
fn is_the_hosts_own(word: &str) -> bool {
    let name = word.trim_end_matches('.');
    !name.contains('.') || name.eq_ignore_ascii_case("localhost.localdomain") || is_address(name)
}
