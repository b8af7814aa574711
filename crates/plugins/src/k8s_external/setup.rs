use doorstep_corefile::{Diagnostic, Directive};
use doorstep_server::Setup;
use doorstep_wire::Name;

use super::External;
use crate::common::joined;
use crate::kubernetes::authority::Authority;

pub fn read(directive: &Directive, setup: &mut Setup<'_>) -> Result<External, Diagnostic> {
    let directive = &*joined::split(directive);
    if !setup.has("kubernetes") {
        return Err(directive.name.error("`k8s_external` needs `kubernetes`").help("add it to this block"));
    }
    let mut plugin = External { authority: Authority::new(directive, setup)?, apex: "dns".to_owned(), headless: false };
    setup.each(&directive.options, |setup, option| {
        option.no_options()?;
        match option.name.text.as_str() {
            "fallthrough" | "ttl" => plugin.authority.read_option(option, setup)?,
            "headless" => plugin.headless = option.exactly::<0>().map(|_| true)?,
            "apex" => {
                let [word] = option.exactly()?;
                if word.text.contains('.') || Name::under([&word.text], &Name::root()).is_err() {
                    return Err(word.invalid("one label, such as `dns`").only_here());
                }
                plugin.apex = word.text.to_ascii_lowercase();
            }
            _ => return Err(directive.unknown_option(option, &["apex", "fallthrough", "headless", "ttl"])),
        }
        Ok(())
    });
    Ok(plugin)
}
