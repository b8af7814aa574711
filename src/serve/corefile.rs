//! Which Corefile to serve.

use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::FileTypeExt;
use std::path::Path;

use doorstep_corefile::Source;
use doorstep_server::Origin;

use super::flags::{Flags, given};

const DEFAULT_PATH: &str = "Corefile";
/// The built-in Corefile needs no privileges.
const BUILT_IN_PORT: u16 = 1053;

pub struct Corefile<'a> {
    pub origin: Origin,
    /// Where a node cache writes the Corefile that it makes from its template.
    pub path: &'a Path,
    /// For the blocks that name none.
    pub default_port: u16,
    pub is_built_in: bool,
}

impl Corefile<'_> {
    /// What `-conf` names, or else `./Corefile`, or else the built-in one.
    pub fn choose(flags: &Flags) -> Result<Corefile<'_>, String> {
        let names_input = |path: &Path| path.as_os_str() == "stdin" || path.as_os_str() == "-";
        let named = given(&flags.conf).filter(|path| !names_input(path) || has_input());
        let path = named.unwrap_or(DEFAULT_PATH.as_ref());
        let (origin, is_built_in) = if names_input(path) {
            let source = crate::check::read("-".as_ref());
            (Origin::Text(source.map_err(|error| format!("error: cannot read standard input: {error}"))?), false)
        } else if named.is_some() || path.exists() || flags.node.is_in_use() {
            (Origin::File(path.to_owned()), false)
        } else {
            (Origin::Text(Source::new("built-in Corefile", include_str!("default.Corefile"))), true)
        };
        let default_port = flags.port.unwrap_or(if is_built_in { BUILT_IN_PORT } else { 53 });
        Ok(Corefile { origin, path, default_port, is_built_in })
    }
}

/// As in CoreDNS, a terminal or `/dev/null` gives no Corefile.
fn has_input() -> bool {
    let input = io::stdin().as_fd().try_clone_to_owned().and_then(|input| std::fs::File::from(input).metadata());
    input.is_ok_and(|input| !input.file_type().is_char_device())
}
