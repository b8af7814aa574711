//! The Corefiles, each with a map back to the inventory.

mod aaaa;
mod cache;
mod coredns;
mod writer;

use std::sync::Arc;

use doorstep_corefile::{Diagnostic, Source, Span};

use crate::settings::{Fragment, Image, Origin, Settings};
use crate::{StockFaults, place};
use writer::{Piece, Writer};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Cache,
    SecondCache,
    CoreDns,
}

/// What is in the image that reads a Corefile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Program {
    NodeCache,
    CoreDns,
    Doorstep,
}

#[derive(Debug)]
pub struct Corefile {
    pub role: Role,
    pub program: Program,
    pub image: Image,
    /// Doorstep runs in this role. This Corefile is for stock pods during a rollout, and after one is undone.
    pub standby: bool,
    /// Its key in the ConfigMap.
    pub key: String,
    pub source: Arc<Source>,
    /// The text of [`Corefile::HOSTS_PATH`], from `dns_etchosts`.
    pub hosts: Option<String>,
    hosts_origin: Option<Origin>,
    pieces: Vec<Piece>,
}

impl Corefile {
    /// The only other file that the pod has beside its Corefile.
    pub const HOSTS_PATH: &str = "/etc/coredns/hosts";
    /// The only environment variable that the pod is given. It holds the node's address.
    pub const HOST_ADDRESS_VARIABLE: &str = "MY_HOST_IP";

    /// Where the user wrote the text at `span`, or else another value on its line. Nothing for Kubespray's own lines.
    pub fn origin(&self, span: &Span) -> Option<Origin> {
        if let Some(origin) = self.hosts_origin.as_ref().filter(|_| span.source().name() == Corefile::HOSTS_PATH) {
            let span = place::locate(&origin.span, span.source().text(), span.range());
            return Some(Origin { span, ..origin.clone() });
        }
        let piece = self.piece(span)?;
        let (range, own) = (span.range(), &piece.range);
        let part = if own.contains(&range.start) { range.start..range.end.min(own.end) } else { own.clone() };
        let in_value = |at: usize| at - own.start + piece.offset;
        let span = place::locate(&piece.origin.span, &piece.value, in_value(part.start)..in_value(part.end));
        Some(Origin { span, ..piece.origin.clone() })
    }

    /// Moves a finding about this Corefile to where the user wrote its cause, and names the variable.
    pub fn relocate(&self, diagnostic: Diagnostic) -> Diagnostic {
        match self.origin(&diagnostic.span) {
            Some(origin) => origin.name(Diagnostic { span: origin.span.clone(), ..diagnostic }),
            None => diagnostic,
        }
    }

    fn piece(&self, span: &Span) -> Option<&Piece> {
        let (text, start) = (self.source.text(), span.range().start);
        if span.source().name() != self.source.name() || !text.is_char_boundary(start) {
            return None;
        }
        let next = self.pieces.partition_point(|piece| piece.range.end <= start);
        let on_line = |piece: &&Piece| {
            let (from, to) = (piece.range.start.min(start), piece.range.start.max(start));
            !text[from..to].contains('\n')
        };
        self.pieces.get(next).filter(on_line).or_else(|| self.pieces[..next].last().filter(on_line))
    }
}

pub fn all(settings: &Settings, stock_faults: StockFaults) -> Vec<Corefile> {
    let mut corefiles = Vec::new();
    let mut add = |role, stock: &Image, doorstep: &Option<Image>, write: &dyn Fn(&mut Writer, Program)| {
        let build = |program, image: &Image, omitted: &[Fragment]| {
            let mut writer = Writer::new(omitted);
            write(&mut writer, program);
            let stock_key = if role == Role::SecondCache { "Corefile-second" } else { "Corefile" };
            let key = if program == Program::Doorstep { format!("{stock_key}.doorstep") } else { stock_key.into() };
            let config_map = if role == Role::CoreDns { "coredns" } else { "nodelocaldns" };
            let source = Source::new(format!("{config_map}/{key}"), writer.text);
            let hosts = settings.common.hosts.as_ref().map(|hosts| hosts.value.trim_end().to_owned() + "\n");
            let standby = doorstep.is_some() && program != Program::Doorstep;
            let hosts_origin = settings.common.hosts.as_ref().map(|hosts| hosts.origin.clone());
            Corefile {
                role,
                program,
                image: image.clone(),
                standby,
                key,
                source,
                hosts,
                hosts_origin,
                pieces: writer.pieces,
            }
        };
        corefiles.extend(doorstep.as_ref().map(|image| build(Program::Doorstep, image, &[])));
        let program = if role == Role::CoreDns { Program::CoreDns } else { Program::NodeCache };
        corefiles.push(loadable(|omitted| build(program, stock, omitted), stock_faults));
    };
    if let Some(cache) = &settings.cache {
        let second = cache.second.as_ref().map(|second| (Role::SecondCache, &second.ports));
        for (role, ports) in [(Role::Cache, &cache.first)].into_iter().chain(second) {
            let write = |writer: &mut Writer, program| cache::write(writer, settings, cache, ports, program);
            add(role, &cache.stock_image, &cache.doorstep_image, &write);
        }
    }
    if let Some(coredns) = &settings.coredns {
        let write = |writer: &mut Writer, _| coredns::write(writer, &settings.common, coredns);
        add(Role::CoreDns, &coredns.stock_image, &coredns.doorstep_image, &write);
    }
    corefiles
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
