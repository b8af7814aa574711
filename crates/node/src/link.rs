//! The interface that carries the cache's addresses.

use std::net::IpAddr;

use rustix::io::Errno;

use crate::metrics::SetupError;
use crate::netlink;

/// Makes the link and its addresses where they are missing, and says whether anything was.
///
/// A link of that name is used whatever its type, and another cache may be doing the same at this moment.
pub(crate) fn ensure(name: &str, addresses: &[IpAddr]) -> bool {
    let index = match netlink::link_index(name) {
        Err(Errno::NODEV) => create(name).map_err(|error| (SetupError::INTERFACE_ADD, "add", error)),
        found => found.map_err(|error| (SetupError::INTERFACE_CHECK, "look up", error)),
    };
    let index = match index {
        Ok(index) => index,
        Err((kind, step, error)) => {
            kind.report(format_args!("Cannot {step} interface {name}: {error}{}", remedy(error)));
            return false;
        }
    };
    let mut repaired = false;
    for &address in addresses {
        match netlink::add_address(index, address) {
            Ok(()) => {
                log::info!("Added {address} to interface {name}");
                repaired = true;
            }
            Err(Errno::EXIST) => {}
            Err(error) => SetupError::INTERFACE_CHECK
                .report(format_args!("Cannot add {address} to interface {name}: {error}{}", remedy(error))),
        }
    }
    repaired
}

fn create(name: &str) -> Result<i32, Errno> {
    let made = match netlink::add_link(name, "dummy") {
        Err(Errno::OPNOTSUPP) => netlink::add_link(name, "bridge"),
        made => made,
    };
    match made {
        Ok(()) | Err(Errno::EXIST) => netlink::link_index(name),
        Err(error) => Err(error),
    }
}

fn remedy(error: Errno) -> &'static str {
    if error == Errno::PERM { "; grant NET_ADMIN, or pass -setupinterface=false" } else { "" }
}

pub(crate) fn remove(name: &str) {
    log_removal(netlink::delete_link(name), format_args!("interface {name}"));
}

pub(crate) fn remove_address(name: &str, address: IpAddr) {
    let outcome = netlink::link_index(name).and_then(|index| netlink::delete_address(index, address));
    log_removal(outcome, format_args!("{address} from interface {name}"));
}

fn log_removal(outcome: Result<(), Errno>, what: std::fmt::Arguments) {
    match outcome {
        Ok(()) => log::info!("Removed {what}"),
        Err(Errno::NODEV | Errno::ADDRNOTAVAIL) => {}
        Err(error) => log::error!("Cannot remove {what}: {error}"),
    }
}
