use doorstep_corefile::Directive;
use doorstep_server::Setup;

/// The value of `localhost_prefix`.
pub fn takes_prefix(directives: &[Directive], setup: &mut Setup<'_>) -> bool {
    let mut takes_prefix = true;
    setup.each(directives, |setup, directive| {
        setup.each(&directive.options, |_, option| {
            if option.name.text != "localhost_prefix" {
                return Err(directive.unknown_option(option, &["localhost_prefix"]));
            }
            takes_prefix = option.exactly::<1>()?[0].choice(&[("on", true), ("off", false)])?;
            option.no_options()
        });
        directive.exactly::<0>()
    });
    takes_prefix
}
