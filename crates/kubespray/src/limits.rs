//! What an inventory may hold. `docs/render.md` lists these.

pub const FILE_BYTES: usize = 32 << 20;

/// The size of a file's data with its aliases written out.
pub const DOCUMENT_SIZE: usize = 64 << 20;

/// The size of one evaluated variable: eight times what a ConfigMap holds.
pub const VALUE_SIZE: usize = 8 << 20;

/// Lists and maps within each other, groups within groups, and folders within folders.
pub const NESTING: usize = 64;

/// Variables that are being evaluated at one time.
pub const REFERENCE_DEPTH: usize = 40;

/// Hosts, counted each time that a group lists one. Forty times the largest cluster that Kubernetes supports.
pub const HOSTS: usize = 200_000;

/// Jinja steps for one value. A loop that prints a line for each of 5,000 hosts takes about a tenth.
pub const VALUE_FUEL: u64 = 1_000_000;

/// Jinja steps for all values together.
pub const TOTAL_FUEL: u64 = 4_000_000;

/// What the API server accepts in a ConfigMap.
pub const CONFIG_MAP_BYTES: usize = 1 << 20;
