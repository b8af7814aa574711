use std::time::Duration;

use doorstep_corefile::{Diagnostic, Directive, Word};
use doorstep_server::Setup;

use super::{Loadbalance, Weights};

const DEFAULT_RELOAD: Duration = Duration::from_secs(30);

pub fn read(directives: &[Directive], setup: &mut Setup<'_>) -> Loadbalance {
    let mut plugin = Loadbalance::default();
    setup.each(directives, |setup, directive| {
        let policies = [("round_robin", false), ("weighted", true)];
        let is_weighted = directive.args.first().map_or(Ok(false), |word| word.choice(&policies))?;
        let known: &[&str] = if is_weighted { &["prefer", "reload"] } else { &["prefer"] };
        let mut reload = DEFAULT_RELOAD;
        setup.each(&directive.options, |setup, option| {
            match option.name.text.as_str() {
                "reload" if is_weighted => match option.exactly()? {
                    [interval] if setup.is_placeholder(interval) => {}
                    [interval] => reload = interval.duration()?,
                },
                "prefer" => {
                    for word in option.at_least(1)?.iter().filter(|word| !setup.is_placeholder(word)) {
                        plugin
                            .preferred
                            .push(word.text.parse().map_err(|_| word.invalid("a network like `10.0.0.0/8`"))?);
                    }
                }
                _ => return Err(directive.unknown_option(option, known)),
            }
            option.no_options()
        });
        plugin.weights = match is_weighted {
            true => Some(read_weights(setup, &directive.exactly::<2>()?[1], reload)?),
            false => directive.between(0, 1).map(|_| None)?,
        };
        Ok(())
    });
    plugin
}

fn read_weights(setup: &mut Setup<'_>, file: &Word, reload: Duration) -> Result<Weights, Diagnostic> {
    let source = setup.read_awaited_file(file, reload, "all addresses weigh the same")?;
    source.map_or(Ok(Weights::default()), |source| Weights::parse(&source))
}
