//! A zone's records in three flat tables, which take about 50 bytes a record beside its name and data.

use std::cmp::Ordering;
use std::ops::Range;

use ahash::{AHashSet, RandomState};
use doorstep_wire::{Class, Name, Record, Rtype};
use hashbrown::HashTable;
use smallvec::SmallVec;

/// A name that exists: one with records, or with such a name below it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Node(u32);

pub const APEX: Node = Node(0);

#[derive(Clone)]
pub struct Stored {
    node: Node,
    /// Its own type, or the one that it signs.
    set: Rtype,
    pub rtype: Rtype,
    ttl: u32,
    data: Range<u32>,
}

pub struct Zone {
    pub origin: Name,
    pub class: Class,
    /// The owner of the SOA record, which CoreDNS lets be any name.
    pub soa: Option<Node>,
    /// All names and data.
    bytes: Vec<u8>,
    /// For each node, its name in `bytes` and its place in `records`.
    nodes: Vec<(Range<u32>, Range<u32>)>,
    /// Once sealed, by node and set, with a set's signatures last.
    records: Vec<Stored>,
    index: HashTable<Node>,
    hasher: RandomState,
    /// The owners of NSEC records, in canonical order.
    chain: Vec<Node>,
}

fn part<'a, T>(items: &'a [T], range: &Range<u32>) -> &'a [T] {
    &items[range.start as usize..range.end as usize]
}

/// Whether records of this type at this node describe the zone, rather than a name in it.
pub fn is_of_apex(node: Node, rtype: Rtype) -> bool {
    node == APEX && matches!(rtype, Rtype::SOA | Rtype::NS)
}

impl Zone {
    pub fn new(origin: &Name) -> Zone {
        let (soa, bytes, nodes, records, index, hasher, chain) = Default::default();
        let mut zone =
            Zone { origin: origin.clone(), class: Class::IN, soa, bytes, nodes, records, index, hasher, chain };
        zone.add_node(origin.as_wire());
        zone
    }

    /// The bytes that its tables take.
    pub fn size(&self) -> usize {
        self.bytes.len() + size_of_val(self.nodes.as_slice()) + size_of_val(self.records.as_slice())
    }

    pub fn is_empty(&self) -> bool {
        self.records.is_empty()
    }

    pub fn insert(&mut self, record: &Record) {
        let node = self.find(record.name.as_wire()).unwrap_or_else(|| self.add_node(record.name.as_wire()));
        for ancestor in record.name.suffixes().skip(1).take_while(|_| node != APEX) {
            if self.find(ancestor).is_some() {
                break;
            }
            self.add_node(ancestor);
        }
        let signed = record.data.first_chunk().filter(|_| record.rtype == Rtype::RRSIG);
        let set = signed.map_or(record.rtype, |code| u16::from_be_bytes(*code).into());
        let data = self.keep(&record.data);
        self.records.push(Stored { node, set, rtype: record.rtype, ttl: record.ttl, data });
        if record.rtype == Rtype::SOA && self.soa != Some(APEX) {
            self.soa = Some(node);
        }
    }

    fn keep(&mut self, bytes: &[u8]) -> Range<u32> {
        self.bytes.extend_from_slice(bytes);
        (self.bytes.len() - bytes.len()) as u32..self.bytes.len() as u32
    }

    fn add_node(&mut self, wire: &[u8]) -> Node {
        let (node, name) = (Node(self.nodes.len() as u32), self.keep(wire));
        self.nodes.push((name, 0..0));
        let rehash = |node: &Node| self.hasher.hash_one(part(&self.bytes, &self.nodes[node.0 as usize].0));
        self.index.insert_unique(self.hasher.hash_one(wire), node, rehash);
        node
    }

    /// Makes the records ready for lookups, and drops those that are repeated (RFC 2181, section 5).
    pub fn seal(&mut self) {
        self.records
            .sort_unstable_by_key(|stored| (stored.node, stored.set, stored.rtype == Rtype::RRSIG, stored.data.start));
        // A zone has one SOA. As in CoreDNS, it is the last.
        self.records.dedup_by(|later, kept| {
            let replaces = later.node == kept.node && [later.rtype, kept.rtype] == [Rtype::SOA; 2];
            if replaces {
                std::mem::swap(later, kept);
            }
            replaces
        });
        let (mut seen, mut current) = (AHashSet::new(), APEX);
        self.records.retain(|stored| {
            if std::mem::replace(&mut current, stored.node) != stored.node {
                seen.clear();
                seen.shrink_to(16);
            }
            seen.insert((stored.rtype, part(&self.bytes, &stored.data)))
        });
        let mut start = 0;
        for records in self.records.chunk_by(|a, b| a.node == b.node) {
            self.nodes[records[0].node.0 as usize].1 = start..start + records.len() as u32;
            start += records.len() as u32;
        }
        let mut chain: Vec<_> = self.all_nodes().filter(|&node| self.has(node, Rtype::NSEC)).collect();
        chain.sort_unstable_by(|&a, &b| canonical_order(&self.name(a), &self.name(b)));
        self.chain = chain;
        self.bytes.shrink_to_fit();
        self.nodes.shrink_to_fit();
        self.records.shrink_to_fit();
    }

    pub fn all_nodes(&self) -> impl Iterator<Item = Node> + use<> {
        (0..self.nodes.len() as u32).map(Node)
    }

    pub fn find(&self, wire: &[u8]) -> Option<Node> {
        self.index.find(self.hasher.hash_one(wire), |&node| self.wire(node) == wire).copied()
    }

    fn wire(&self, node: Node) -> &[u8] {
        part(&self.bytes, &self.nodes[node.0 as usize].0)
    }

    pub fn name(&self, node: Node) -> Name {
        Name::from_wire(self.wire(node)).unwrap_or_default()
    }

    pub fn records(&self, node: Node) -> &[Stored] {
        part(&self.records, &self.nodes[node.0 as usize].1)
    }

    /// A node's records of one type, and if `signed`, their signatures after them.
    pub fn set(&self, node: Node, rtype: Rtype, signed: bool) -> &[Stored] {
        let records = self.records(node);
        let from = &records[records.partition_point(|stored| stored.set < rtype)..];
        let plain = from.partition_point(|stored| stored.set == rtype && stored.rtype == rtype);
        &from[..if signed && plain > 0 { from.partition_point(|stored| stored.set == rtype) } else { plain }]
    }

    pub fn has(&self, node: Node, rtype: Rtype) -> bool {
        !self.set(node, rtype, false).is_empty()
    }

    /// Whether a node has no records, but for the SOA and NS records that any apex has.
    pub fn is_bare(&self, node: Node) -> bool {
        self.records(node).iter().all(|stored| is_of_apex(node, stored.set))
    }

    pub fn record(&self, stored: &Stored, owner: Name) -> Record {
        Record { class: self.class, ..Record::new(owner, stored.rtype, stored.ttl, part(&self.bytes, &stored.data)) }
    }

    /// The name that a record points to, for the types whose targets a lookup needs.
    pub fn target(&self, stored: &Stored) -> Option<Name> {
        let before = match stored.rtype {
            Rtype::CNAME | Rtype::DNAME | Rtype::NS => 0,
            Rtype::MX | Rtype::SVCB | Rtype::HTTPS => 2,
            Rtype::SRV => 6,
            _ => return None,
        };
        Name::from_wire(part(&self.bytes, &stored.data).get(before..)?)
    }

    /// The owner of the NSEC record that is at `name`, or else covers it.
    pub fn denial(&self, name: &Name) -> Option<Node> {
        let after = self.chain.partition_point(|&node| canonical_order(&self.name(node), name).is_le());
        self.chain[..after].last().copied()
    }
}

/// Label by label from the right (RFC 4034, section 6.1).
fn canonical_order(a: &Name, b: &Name) -> Ordering {
    let [a, b] = [a, b].map(|name| name.labels().collect::<SmallVec<[_; 8]>>());
    a.iter().rev().cmp(b.iter().rev())
}
