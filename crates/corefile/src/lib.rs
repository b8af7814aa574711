//! The Corefile language: text to blocks with source spans, and back. It knows no directive.
//!
//! ```
//! use doorstep_corefile::{Source, System, parse};
//!
//! let parsed = parse(&Source::new("Corefile", "example.org {\n  cache 30\n}\n"), &System);
//! let [ttl] = parsed.blocks[0].directives[0].exactly()?;
//! assert_eq!(ttl.integer(1..=3600)?, 30);
//! assert_eq!(ttl.span.to_string(), "Corefile:2");
//! # Ok::<(), doorstep_corefile::Diagnostic>(())
//! ```

mod diagnostic;
mod duration;
mod environment;
mod import;
mod lexer;
pub mod limits;
mod outline;
mod parser;
mod render;
mod report;
mod source;
mod stream;
mod syntax;
pub mod value;
mod variables;

pub use diagnostic::{Diagnostic, Severity};
pub use duration::parse_duration;
pub use environment::{Environment, System};
pub use import::clean_path;
pub use outline::outline;
pub use parser::{Parsed, parse};
pub use source::{Source, Span};
pub use syntax::{Block, Directive, Word};
