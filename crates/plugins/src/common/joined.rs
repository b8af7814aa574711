//! Several options on one line, as in `{ max_fails 3 policy sequential }`.

use std::borrow::Cow;

use doorstep_corefile::Directive;

/// By directive, the options of which CoreDNS reads just so many arguments. It takes the next word for an option.
const COUNTED: [(&str, &str, usize); 7] = [
    ("dns64", "prefix", 1),
    ("dns64", "translate_all allow_ipv4", 0),
    ("errors", "stacktrace", 0),
    (
        "forward",
        "max_fails tls_servername expire policy max_concurrent max_connect_attempts max_age max_idle_conns \
         read_timeout doh_method source_address",
        1,
    ),
    ("hosts", "no_reverse", 0),
    ("k8s_external", "headless", 0),
    ("template", "rcode", 1),
];

/// How many arguments CoreDNS reads of `option`, unless it reads all of the line.
pub fn count(directive: &Directive, option: &Directive) -> Option<usize> {
    let has = |options: &str| options.split(' ').any(|name| name == option.name.text);
    COUNTED.iter().find(|(of, options, _)| *of == directive.name.text && has(options)).map(|(.., count)| *count)
}

/// `directive` with each option on a line of its own.
pub fn split(directive: &Directive) -> Cow<'_, Directive> {
    // Any other spare word is better reported as an argument too many.
    let end = |option: &Directive| {
        let count = count(directive, option)?;
        option.args.get(count)?.text.starts_with(char::is_alphabetic).then_some(count)
    };
    if directive.options.iter().all(|option| end(option).is_none()) {
        return Cow::Borrowed(directive);
    }
    let mut options = Vec::new();
    for mut line in directive.options.iter().cloned() {
        while let Some(rest) = end(&line).and_then(|count| line.split_off(count)) {
            options.push(std::mem::replace(&mut line, rest));
        }
        options.push(line);
    }
    Cow::Owned(Directive { name: directive.name.clone(), args: directive.args.clone(), options })
}

#[cfg(test)]
mod tests {
    use doorstep_corefile::{Source, System, parse};

    #[test]
    fn a_line_is_cut_only_after_the_options_that_coredns_counts() {
        let text = ". {\nforward . ::1 { expire 1s max_fails 2 except a policy random\nmax_fails 2 3\n}\n}";
        let parsed = parse(&Source::new("Corefile", text), &System);
        let split = super::split(&parsed.blocks[0].directives[0]);
        let lines: Vec<_> = split.options.iter().map(ToString::to_string).collect();
        assert_eq!(lines, ["expire 1s", "max_fails 2", "except a policy random", "max_fails 2 3"]);
    }
}
