//! Reads a zone file, and the files that it includes.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use doorstep_corefile::{Diagnostic, Source, Span, Word};
use doorstep_server::Setup;
use doorstep_wire::{Name, Record, Rtype};

use super::generate;
use super::zone::{APEX, Zone};
use crate::common::records::{self, Context, Fault, Lexer, Token};

/// As in CoreDNS.
const MAX_DEPTH: usize = 7;
const MAX_INCLUDES: usize = 1000;
/// The text that `$INCLUDE` and `$GENERATE` may add, since a few such lines can stand for any amount.
const MAX_ADDED: usize = 64 << 20;
/// Keeps the zone's offsets within 32 bits.
const MAX_SIZE: usize = 1 << 30;
/// After this many, the file is probably no zone file.
const MAX_FAULTS: usize = 20;

const HELP: &str = "a record is written `NAME [TTL] [CLASS] TYPE DATA`, and a comment begins with `;`";

/// Faults of single records are reported. One that ends the reading is returned.
pub fn read(
    source: &Arc<Source>,
    origin: &Name,
    blame: &Word,
    watch: Duration,
    setup: &mut Setup<'_>,
) -> Result<Zone, Diagnostic> {
    let mut reader = Reader { zone: Zone::new(origin), setup, watch, faults: 0, includes: 0, added: 0, outside: None };
    reader.file(source, Context::new(origin.clone()), 0)?;
    let Reader { mut zone, faults, outside, .. } = reader;
    zone.seal();
    let file = source.name();
    match zone.soa {
        None if faults == 0 => {
            let help = "begin it with a line like `@ 3600 IN SOA ns hostmaster 1 7200 3600 1209600 60`";
            return Err(blame.error(format!("`{file}` has no SOA record")).help(help));
        }
        Some(node) if node != APEX => {
            let warning =
                blame.warning(format!("`{file}` is served as `{origin}`, but its SOA is for `{}`", zone.name(node)));
            setup.report(warning.help("name its zone after the file"));
        }
        _ => {}
    }
    if let Some(span) = outside {
        let warning = span.warning(format!("records outside `{origin}` are not served, and this is the first"));
        setup.report(warning.help("correct its name, or remove it"));
    }
    let is_own = |rtype| !matches!(rtype, Rtype::CNAME | Rtype::RRSIG | Rtype::NSEC);
    let mut aliases = zone.all_nodes().filter(|&node| zone.has(node, Rtype::CNAME));
    if let Some(node) = aliases.find(|&node| zone.records(node).iter().any(|stored| is_own(stored.rtype))) {
        let warning = blame.warning(format!("in `{file}`, `{}` has other records beside its CNAME", zone.name(node)));
        setup.report(warning.help("keep either the CNAME or the others"));
    }
    Ok(zone)
}

struct Reader<'a, 's> {
    zone: Zone,
    setup: &'a mut Setup<'s>,
    watch: Duration,
    faults: usize,
    includes: usize,
    added: usize,
    /// The first record that lies outside the zone.
    outside: Option<Span>,
}

impl Reader<'_, '_> {
    fn file(&mut self, source: &Arc<Source>, mut context: Context, depth: usize) -> Result<(), Diagnostic> {
        let placed = |Fault { range, message, is_only_here }| Diagnostic {
            is_only_here,
            ..Span::new(source, range).error(message).help(HELP)
        };
        let mut lexer = Lexer::new(source.text());
        while let Some(entry) = lexer.entry().map_err(placed)? {
            let (first, arguments) = (&entry.tokens[0], &entry.tokens[1..]);
            let control = if first.text.starts_with('$') { first.text.to_ascii_uppercase() } else { String::new() };
            let read = match (control.as_str(), arguments) {
                ("", _) => context.record(&entry).and_then(|record| self.insert(&record, source, first)),
                ("$TTL", [ttl]) => records::seconds(ttl).map(|ttl| context.default_ttl = Some(ttl)),
                ("$ORIGIN", [name]) => records::name(name, &context.origin).map(|name| context.origin = name),
                ("$INCLUDE", [path, origin @ ..]) if origin.len() < 2 => {
                    let mut inner = context.clone();
                    if let [origin] = origin {
                        inner.origin = records::name(origin, &context.origin).map_err(placed)?;
                    }
                    self.include(
                        &Word { text: path.text.to_owned(), span: source.span_of(path.text) },
                        inner,
                        depth + 1,
                    )?;
                    Ok(())
                }
                ("$GENERATE", [range, record @ ..]) => self.generate(source, range, record, context.clone()),
                _ => Err(first.fault(
                    "expected `$TTL TIME`, `$ORIGIN NAME`, `$INCLUDE FILE [ORIGIN]` or `$GENERATE RANGE RECORD`",
                )),
            };
            if let Err(fault) = read {
                self.faults += 1;
                if self.faults == MAX_FAULTS {
                    return Err(placed(fault).help("the rest was not read; correct the faults so far"));
                }
                self.setup.report(placed(fault));
            }
            if self.added > MAX_ADDED || self.zone.size() > MAX_SIZE {
                let limits =
                    format!("{} MiB, of which {} from `$INCLUDE` and `$GENERATE`", MAX_SIZE >> 20, MAX_ADDED >> 20);
                return Err(source
                    .span_of(first.text)
                    .error(format!("a zone may have {limits}"))
                    .help("split the zone"));
            }
        }
        Ok(())
    }

    fn insert(&mut self, record: &Record, source: &Arc<Source>, blame: &Token<'_>) -> Result<(), Fault> {
        if matches!(record.rtype, Rtype::NSEC3 | Rtype::NSEC3PARAM) {
            return Err(blame.fault("NSEC3 cannot be served; sign the zone with NSEC"));
        }
        if self.zone.is_empty() {
            self.zone.class = record.class;
        } else if record.class != self.zone.class {
            let fault =
                blame.fault(format!("this record is of class {}, but the zone of {}", record.class, self.zone.class));
            return Err(Fault { is_only_here: true, ..fault });
        }
        let is_within = record.name.is_within(&self.zone.origin);
        if is_within || record.rtype == Rtype::SOA {
            self.zone.insert(record);
        }
        if !is_within {
            self.outside.get_or_insert_with(|| source.span_of(blame.text));
        }
        Ok(())
    }

    fn include(&mut self, word: &Word, context: Context, depth: usize) -> Result<(), Diagnostic> {
        self.includes += 1;
        if depth > MAX_DEPTH || self.includes > MAX_INCLUDES {
            let fault = word.error(format!("a zone may include {MAX_INCLUDES} files, and {MAX_DEPTH} deep"));
            return Err(fault.help("see that no file includes itself"));
        }
        let path = Path::new(word.span.source().name()).with_file_name("").join(&word.text);
        let Some(source) = self.setup.read_required_file(&path, self.watch, word)? else { return Ok(()) };
        self.added += source.text().len();
        self.file(&source, context, depth)
    }

    fn generate(
        &mut self,
        source: &Arc<Source>,
        range: &Token<'_>,
        record: &[Token<'_>],
        mut context: Context,
    ) -> Result<(), Fault> {
        for line in generate::lines(range, record)? {
            let line = line.ok_or_else(|| range.fault("expected a modifier like `${0,3,d}`, in base d, o, x or X"))?;
            self.added += line.len();
            if self.added > MAX_ADDED {
                break;
            }
            let at_range = |fault: Fault| Fault { range: range.range(), ..fault };
            let entry = Lexer::new(&line).entry().map_err(at_range)?;
            let entry = entry.ok_or_else(|| range.fault("a record must follow the range"))?;
            self.insert(&context.record(&entry).map_err(at_range)?, source, range)?;
        }
        Ok(())
    }
}
