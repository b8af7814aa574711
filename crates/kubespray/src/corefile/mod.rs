//! The Corefiles, each with a map back to the inventory.

mod aaaa;
mod cache;
mod coredns;
mod variants;
mod writer;

use std::sync::Arc;

use doorstep_corefile::{Diagnostic, Source, Span};

use crate::place;
use crate::settings::{Image, Origin};
pub use variants::all;
use writer::Piece;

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
