//! Keeps what a test's thread logs.

use std::cell::RefCell;

use doorstep_server::logging;

thread_local! {
    static LINES: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

/// The lines logged since the last call. Call it once before those of interest.
pub fn logged() -> Vec<String> {
    let _ = log::set_logger(&Keeper);
    log::set_max_level(log::LevelFilter::Info);
    LINES.take()
}

/// Stands in for [`logging::line`].
pub fn line(text: &str) {
    LINES.with_borrow_mut(|lines| lines.push(text.to_owned()));
}

struct Keeper;

impl log::Log for Keeper {
    fn enabled(&self, _: &log::Metadata<'_>) -> bool {
        true
    }

    fn log(&self, record: &log::Record<'_>) {
        line(&logging::format(record));
    }

    fn flush(&self) {}
}
