//! Reads `health [ADDRESS] { lameduck DURATION }`.

use doorstep_corefile::{Diagnostic, Directive};
use doorstep_server::{Page, Setup};

pub fn read_line(setup: &mut Setup<'_>, directive: &Directive) -> Result<(), Diagnostic> {
    setup.each(&directive.options, |setup, option| {
        if option.name.text != "lameduck" {
            return Err(directive.unknown_option(option, &["lameduck"]));
        }
        let [time] = option.exactly()?;
        if !setup.is_placeholder(time) {
            setup.block.lameduck = time.duration()?;
        }
        option.no_options()
    });
    setup.serve_http(directive, ":8080", "/health", |_| Page::text(200, "OK")).map(drop)
}
