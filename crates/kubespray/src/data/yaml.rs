//! YAML and JSON to nodes, with Ansible's tags.

use std::collections::HashMap;
use std::sync::Arc;

use doorstep_corefile::{Diagnostic, Source, Span};
use granit_parser::{Event, Options, Parser, ScalarStyle, StrInput, Tag};

use super::{Kind, Map, Node, insert, scalar};
use crate::limits;

/// Reads the one document of `source`. With `place`, nodes and errors point there, and not into the text.
pub fn parse(source: &Arc<Source>, place: Option<&Span>) -> Result<Node, Diagnostic> {
    let mut reader = Reader::new(source, place);
    let document = reader.next_document()?.map(|_| reader.root()).transpose()?;
    if let Some(start) = reader.next_document()? {
        return Err(start.error("a second YAML document starts here").help("remove the `---`"));
    }
    Ok(document.unwrap_or_else(|| Node::new(Kind::Null, &reader.span(None, None))))
}

/// Reads a stream of documents.
pub fn parse_all(source: &Arc<Source>) -> Result<Vec<Node>, Diagnostic> {
    let (mut reader, mut documents) = (Reader::new(source, None), Vec::new());
    while reader.next_document()?.is_some() {
        documents.push(reader.root()?);
    }
    Ok(documents)
}

struct Reader<'a> {
    parser: Parser<'a, StrInput<'a>>,
    source: &'a Arc<Source>,
    offset: usize,
    place: Option<&'a Span>,
    anchors: HashMap<usize, Node>,
    size: usize,
}

impl<'a> Reader<'a> {
    fn new(source: &'a Arc<Source>, place: Option<&'a Span>) -> Reader<'a> {
        let mut options = Options::default();
        options.block_scalar_eof_without_line_feed = true;
        let text = source.text().trim_start_matches('\u{feff}');
        Reader {
            parser: Parser::new_from_str_with_options(text, options),
            source,
            offset: source.text().len() - text.len(),
            place,
            anchors: HashMap::new(),
            size: 0,
        }
    }

    fn span(&self, start: Option<usize>, end: Option<usize>) -> Span {
        let range = self.offset + start.unwrap_or(0)..self.offset + end.unwrap_or(0);
        self.place.cloned().unwrap_or_else(|| Span::new(self.source, range))
    }

    /// Nothing once the stream has ended.
    fn try_next(&mut self) -> Result<Option<(Event<'a>, Span)>, Diagnostic> {
        let next = self.parser.next_event().transpose().map_err(|error| {
            let at = error.marker().byte_offset();
            let fault = self.span(at, at.map(|at| at + 1)).error(format!("this is not YAML: {}", error.info()));
            fault.help(remedy(self.source.text()))
        })?;
        Ok(next.map(|(event, span)| (event, self.span(span.start.byte_offset(), span.end.byte_offset()))))
    }

    fn next(&mut self) -> Result<(Event<'a>, Span), Diagnostic> {
        self.try_next()?.ok_or_else(|| self.span(None, None).error("the YAML ends too early"))
    }

    /// Goes to the start of the next document, if there is one.
    fn next_document(&mut self) -> Result<Option<Span>, Diagnostic> {
        while let Some((event, span)) = self.try_next()? {
            if let Event::DocumentStart { .. } = event {
                return Ok(Some(span));
            }
        }
        Ok(None)
    }

    fn root(&mut self) -> Result<Node, Diagnostic> {
        let first = self.next()?;
        self.node(first, 0, false)
    }

    fn node(&mut self, (event, span): (Event<'a>, Span), depth: usize, inert: bool) -> Result<Node, Diagnostic> {
        if depth > limits::NESTING {
            return Err(too_deep(&span));
        }
        let size_before = self.size;
        let (anchor, kind) = match event {
            Event::Alias { anchor_id, .. } => {
                let node =
                    self.anchors.get(&anchor_id).ok_or_else(|| span.error("this alias is inside its own anchor"));
                let node = node?.clone();
                return self.count(node, size_before, &span);
            }
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                let plain = matches!(style, ScalarStyle::Plain { .. });
                (anchor_id, scalar(&value, plain, tag.as_deref(), inert, &span))
            }
            Event::SequenceStart { anchor_id, tag, .. } => {
                (anchor_id, self.list(depth + 1, inert || is_unsafe(tag.as_deref()))?)
            }
            Event::MappingStart { anchor_id, tag, .. } => {
                (anchor_id, self.map(depth + 1, inert || is_unsafe(tag.as_deref()))?)
            }
            _ => return Err(span.error("expected a YAML value")),
        };
        let node = Node::new(kind, &span);
        if anchor != 0 {
            self.anchors.insert(anchor, node.clone());
        }
        self.count(node, size_before, &span)
    }

    fn count(&mut self, node: Node, size_before: usize, at: &Span) -> Result<Node, Diagnostic> {
        // Merged entries that were overridden are not in the node, but were work too.
        self.size = self.size.max(size_before + node.size);
        if self.size > limits::DOCUMENT_SIZE {
            let message = format!("with its aliases written out, the file is over {} MiB", limits::DOCUMENT_SIZE >> 20);
            return Err(at.error(message).help("use fewer aliases of lists and maps that hold aliases"));
        }
        if node.depth > limits::NESTING { Err(too_deep(at)) } else { Ok(node) }
    }

    fn list(&mut self, depth: usize, inert: bool) -> Result<Kind, Diagnostic> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd { .. }, _) => return Ok(Kind::List(items.into())),
                first => items.push(self.node(first, depth, inert)?),
            }
        }
    }

    fn map(&mut self, depth: usize, inert: bool) -> Result<Kind, Diagnostic> {
        let (mut merged, mut own) = (Map::new(), Map::new());
        loop {
            let first = self.next()?;
            let merges = match &first.0 {
                Event::MappingEnd { .. } => break,
                Event::Scalar { value, style: ScalarStyle::Plain { .. }, .. } => value == "<<",
                _ => false,
            };
            let key = self.node(first, depth, false)?;
            if matches!(key.kind, Kind::List(_) | Kind::Map(_)) {
                let fault = key.span.error("a list or map cannot be a key");
                return Err(fault.help("put quotes around a value that starts with `{{`"));
            }
            let first = self.next()?;
            let value = self.node(first, depth, inert)?;
            if merges { merge(&mut merged, &value)? } else { insert(&mut own, key, value) }
        }
        if !merged.is_empty() {
            merged.extend(own);
            own = merged;
        }
        Ok(tagged_in_json(&own).unwrap_or_else(|| Kind::Map(Arc::new(own))))
    }
}

/// The cause may be on an earlier line than the parser's complaint.
fn remedy(text: &str) -> &'static str {
    if text.lines().any(|line| line.starts_with("```")) {
        "remove the lines of ``` that came with the text"
    } else if text.contains('\u{a0}') {
        "the file has no-break spaces, as text from a web page does: replace them with plain ones"
    } else {
        "indent with spaces, and quote a value that holds `: ` or starts with `{{`"
    }
}

/// JSON has no tags, so Ansible writes `!vault` and `!unsafe` as a map with one key.
fn tagged_in_json(map: &Map) -> Option<Kind> {
    let (key, entry) = map.first().filter(|_| map.len() == 1)?;
    match (key.as_str(), &entry.value.kind) {
        ("__ansible_vault", Kind::Text(text)) => Some(Kind::Vault(text.clone())),
        ("__ansible_unsafe", Kind::Text(text)) => Some(Kind::Unsafe(text.clone())),
        _ => None,
    }
}

/// Of several maps after `<<`, the first wins.
fn merge(into: &mut Map, value: &Node) -> Result<(), Diagnostic> {
    match &value.kind {
        Kind::Map(map) => into.extend(map.iter().map(|(name, entry)| (name.clone(), entry.clone()))),
        Kind::List(maps) => maps.iter().rev().try_for_each(|map| merge(into, map))?,
        _ => return Err(value.mismatch("a map to merge")),
    }
    Ok(())
}

fn scalar(text: &str, plain: bool, tag: Option<&Tag>, inert: bool, span: &Span) -> Kind {
    let kind = match tag.map(Tag::suffix) {
        None if plain => scalar::resolve(text),
        None | Some("str" | "timestamp" | "python/unicode" | "" | "!") => Kind::Text(text.into()),
        Some("int" | "float" | "bool" | "null") => scalar::resolve(text),
        Some("unsafe") => Kind::Unsafe(text.into()),
        Some("vault" | "vault-encrypted") => Kind::Vault(text.into()),
        Some(other) => Node::broken(span.error(format!("the YAML tag `{other}` is not supported"))).kind,
    };
    match kind {
        Kind::Text(text) if inert => Kind::Unsafe(text),
        kind => kind,
    }
}

fn is_unsafe(tag: Option<&Tag>) -> bool {
    tag.is_some_and(|tag| tag.suffix() == "unsafe")
}

pub fn too_deep(at: &Span) -> Diagnostic {
    at.error(format!("lists and maps are nested more than {} deep", limits::NESTING))
}
