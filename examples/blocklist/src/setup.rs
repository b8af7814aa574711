//! The directive's Corefile lines.

use std::net::IpAddr;

use doorstep::plugin::Setup;
use doorstep::plugin::corefile::{Diagnostic, Directive, Word};
use doorstep::plugin::wire::Rcode;

use crate::Blocklist;
use crate::list::Domains;

const OPTIONS: [&str; 5] = ["block", "allow", "allow_file", "answer", "ttl"];
const DENIALS: [(&str, Rcode); 3] =
    [("nxdomain", Rcode::NXDOMAIN), ("nodata", Rcode::NOERROR), ("refused", Rcode::REFUSED)];

pub fn read(lines: &[Directive], setup: &mut Setup<'_>) -> Result<Blocklist, Diagnostic> {
    let line = setup.once(lines)?;
    let mut plugin = Blocklist {
        blocked: Domains::default(),
        allowed: Domains::default(),
        rcode: Rcode::NXDOMAIN,
        addresses: Vec::new(),
        ttl: 60,
        origin: "blocklist.invalid".parse().expect("a valid name"),
    };
    add_files(&line.args, &mut plugin.blocked, setup);
    setup.each(&line.options, |setup, option| {
        option.no_options()?;
        match option.name.text.as_str() {
            "block" => add_words(option.at_least(1)?, &mut plugin.blocked, setup),
            "allow" => add_words(option.at_least(1)?, &mut plugin.allowed, setup),
            "allow_file" => add_files(option.at_least(1)?, &mut plugin.allowed, setup),
            "answer" | "ttl" if option.args.iter().any(|word| setup.is_placeholder(word)) => {}
            "answer" => (plugin.rcode, plugin.addresses) = read_answer(option.at_least(1)?)?,
            "ttl" => plugin.ttl = option.exactly::<1>()?[0].integer(0..=86_400)?,
            _ => return Err(line.unknown_option(option, &OPTIONS)),
        }
        Ok(())
    });
    if line.args.is_empty() && line.options.iter().all(|option| option.name.text != "block") {
        return Err(line.name.error("nothing is listed").help("name a file, or add the option `block DOMAINS...`"));
    }
    Ok(plugin)
}

fn add_files(words: &[Word], domains: &mut Domains, setup: &mut Setup<'_>) {
    setup.each(words, |setup, word| setup.read_file(word)?.map_or(Ok(()), |file| domains.add_file(word, &file)));
}

fn add_words(words: &[Word], domains: &mut Domains, setup: &mut Setup<'_>) {
    setup.each(words, |setup, word| if setup.is_placeholder(word) { Ok(()) } else { domains.add_word(word) });
}

fn read_answer(words: &[Word]) -> Result<(Rcode, Vec<IpAddr>), Diagnostic> {
    if let [word] = words
        && let Some(&(_, rcode)) = DENIALS.iter().find(|(name, _)| word.text.eq_ignore_ascii_case(name))
    {
        return Ok((rcode, Vec::new()));
    }
    let help = "write one of `nxdomain`, `nodata` and `refused`, or else only addresses";
    let addresses = words.iter().map(|word| word.text.parse().map_err(|_| word.invalid("an address").help(help)));
    Ok((Rcode::NOERROR, addresses.collect::<Result<_, _>>()?))
}
