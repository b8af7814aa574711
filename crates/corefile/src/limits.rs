//! What one Corefile may hold, with all that it imports. Past any of these, reading stops with one error.

/// Bytes of text. An import or a variable counts each time it is used. Eight times what a ConfigMap holds.
pub const TEXT_BYTES: usize = 8 << 20;

/// Bytes of one file that a directive names. A hosts file of two million lines fits.
pub const DATA_BYTES: usize = 128 << 20;

/// Words and braces. Bounds memory, since a word costs far more than its text.
pub const WORDS: usize = 1_000_000;

/// `import` lines followed, and the files that their globs match. CoreDNS allows as many imports of snippets.
pub const IMPORTS: usize = 10_000;

/// Imports within imports.
pub const IMPORT_DEPTH: usize = 32;

/// Option blocks within option blocks. No directive needs more than two.
pub const NESTING: usize = 16;

/// Variables within the values of variables.
pub const VARIABLE_DEPTH: usize = 8;

/// Errors reported. As many warnings are kept, but those do not stop the reading.
pub const ERRORS: usize = 100;
