//! Which Corefiles there are: one for each role, and a second where Doorstep takes a stock image's place.

use doorstep_corefile::Source;

use super::writer::Writer;
use super::{Corefile, Program, Role, cache, coredns};
use crate::StockFaults;
use crate::settings::{Fragment, Image, Settings, Written};

pub fn all(settings: &Settings, stock_faults: StockFaults) -> Vec<Corefile> {
    let (hosts, mut corefiles) = (settings.common.hosts.as_ref(), Vec::new());
    if let Some(cache) = &settings.cache {
        let second = cache.second.as_ref().map(|second| (Role::SecondCache, &second.ports));
        for (role, ports) in [(Role::Cache, &cache.first)].into_iter().chain(second) {
            let write = &|writer: &mut Writer, program| cache::write(writer, settings, cache, ports, program);
            let (stock, doorstep) = (&cache.stock_image, cache.doorstep_image.as_ref());
            corefiles.extend(Server { role, stock, doorstep, hosts, write }.corefiles(stock_faults));
        }
    }
    if let Some(coredns) = &settings.coredns {
        let write = &|writer: &mut Writer, _| coredns::write(writer, &settings.common, coredns);
        let (stock, doorstep) = (&coredns.stock_image, coredns.doorstep_image.as_ref());
        corefiles.extend(Server { role: Role::CoreDns, stock, doorstep, hosts, write }.corefiles(stock_faults));
    }
    corefiles
}

struct Server<'a> {
    role: Role,
    stock: &'a Image,
    doorstep: Option<&'a Image>,
    hosts: Option<&'a Written>,
    write: &'a dyn Fn(&mut Writer, Program),
}

impl Server<'_> {
    fn corefiles(&self, stock_faults: StockFaults) -> Vec<Corefile> {
        let program = if self.role == Role::CoreDns { Program::CoreDns } else { Program::NodeCache };
        let stock = loadable(|omitted| self.corefile(program, self.stock, omitted), stock_faults);
        self.doorstep.map(|image| self.corefile(Program::Doorstep, image, &[])).into_iter().chain([stock]).collect()
    }

    fn corefile(&self, program: Program, image: &Image, omitted: &[Fragment]) -> Corefile {
        let mut writer = Writer::new(omitted);
        (self.write)(&mut writer, program);
        let (config_map, stock_key) = match self.role {
            Role::Cache => ("nodelocaldns", "Corefile"),
            Role::SecondCache => ("nodelocaldns", "Corefile-second"),
            Role::CoreDns => ("coredns", "Corefile"),
        };
        let key = if program == Program::Doorstep { format!("{stock_key}.doorstep") } else { stock_key.into() };
        Corefile {
            role: self.role,
            program,
            image: image.clone(),
            standby: self.doorstep.is_some() && program != Program::Doorstep,
            source: Source::new(format!("{config_map}/{key}"), writer.text),
            key,
            hosts: self.hosts.map(|hosts| hosts.value.trim_end().to_owned() + "\n"),
            hosts_origin: self.hosts.map(|hosts| hosts.origin.clone()),
            pieces: writer.pieces,
        }
    }
}

/// Leaves out of a standby Corefile whatever of the user's its image would refuse.
fn loadable(build: impl Fn(&[Fragment]) -> Corefile, stock_faults: StockFaults) -> Corefile {
    // A check stops after a hundred errors. Whatever is left after this many is reported.
    const ROUNDS: usize = 10;
    let mut omitted = Vec::new();
    let mut corefile = build(&omitted);
    for _ in 0..if corefile.standby { ROUNDS } else { 0 } {
        let faults = stock_faults(&corefile);
        let refused: Vec<_> =
            faults.iter().filter_map(|span| corefile.piece(span)?.fragment.as_deref().cloned()).collect();
        if refused.is_empty() {
            break;
        }
        omitted.extend(refused);
        corefile = build(&omitted);
    }
    corefile
}
