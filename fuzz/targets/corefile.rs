//! A Corefile, through the loader of `check`. What follows the first NUL is the text of every file that it names.
#![no_main]

use doorstep_corefile::Source;
use doorstep_fuzz::{Files, offline_loader};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut parts = input.splitn(2, |&byte| byte == 0);
    let source = Source::new("Corefile", String::from_utf8_lossy(parts.next().unwrap_or_default()));
    let files = Files { named: &[], any_other: parts.next().unwrap_or_default().to_vec() };
    let loaded = offline_loader(files).load(&source);
    for diagnostic in loaded.diagnostics.iter().take(3) {
        assert!(!diagnostic.render(false).contains('\x1b'), "a message can steer a terminal");
    }
    if !loaded.has_errors() {
        assert!(!loaded.config.routers().is_empty());
    }
});
