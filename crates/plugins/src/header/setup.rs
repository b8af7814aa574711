use doorstep_corefile::{Diagnostic, Directive, Word};
use doorstep_server::Setup;
use doorstep_wire::Flag;

use super::{Header, Rule};

const FLAGS: [(&str, Flag); 3] =
    [("aa", Flag::Authoritative), ("ra", Flag::RecursionAvailable), ("rd", Flag::RecursionDesired)];

pub fn read(directives: &[Directive], setup: &mut Setup<'_>) -> Header {
    let mut header = Header::default();
    setup.each(directives, |setup, directive| {
        directive.exactly::<0>()?;
        if directive.options.is_empty() {
            let fault = directive.name.error("`header` has no rules");
            return Err(fault.help("give it a `{ }` block with a line such as `response set ra`"));
        }
        Ok(setup.each(&directive.options, |setup, line| add_rules(&mut header, line, setup)))
    });
    header
}

fn add_rules(header: &mut Header, line: &Directive, setup: &mut Setup<'_>) -> Result<(), Diagnostic> {
    let lower = |word: &Word| Word { text: word.text.to_lowercase(), ..word.clone() };
    line.no_options()?;
    let (for_query, action, flags) = match lower(&line.name).text.as_str() {
        // Older releases of CoreDNS let `response` be left out.
        "set" | "clear" => (false, &line.name, line.at_least(1)?),
        _ => {
            let for_query = lower(&line.name).choice(&[("query", true), ("response", false)])?;
            (for_query, &line.at_least(2)?[0], &line.args[1..])
        }
    };
    let on = lower(action).choice(&[("set", true), ("clear", false)])?;
    for word in flags {
        let rule = Rule { flag: lower(word).choice(&FLAGS)?, on, span: word.span.clone() };
        match (for_query, rule.flag) {
            (false, _) => header.response.push(rule),
            (true, Flag::RecursionDesired) => header.query.push(rule),
            (true, _) => {
                let warning = word.warning(format!("`{}` means nothing in a query", word.text));
                setup.report(warning.help("write `response` to change the reply"));
            }
        }
    }
    Ok(())
}
