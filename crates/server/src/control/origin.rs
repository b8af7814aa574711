//! Reads and parses the Corefile.

use std::path::PathBuf;
use std::sync::Arc;

use doorstep_corefile::{Parsed, Source, parse};
use ring::digest;

use super::Failure;
use crate::Loader;

/// Where the Corefile comes from.
#[derive(Clone, Debug)]
pub enum Origin {
    File(PathBuf),
    Text(Arc<Source>),
}

/// A Corefile as it was read, with its imports.
pub(super) struct Reading {
    pub source: Arc<Source>,
    pub parsed: Parsed,
    /// Of its words, so that comments and spacing do not count.
    pub hash: String,
}

impl Origin {
    pub(super) fn read(&self, loader: &Loader) -> Result<Arc<Reading>, Failure> {
        let source = match self {
            Origin::Text(source) => source.clone(),
            Origin::File(path) => Source::read(path, &*loader.environment)
                .map_err(|error| Failure::Unreadable { path: path.clone(), error })?,
        };
        let parsed = parse(&source, &*loader.environment);
        let mut words = digest::Context::new(&digest::SHA512);
        parsed.blocks.iter().for_each(|block| words.update(block.to_string().as_bytes()));
        let hash = words.finish().as_ref().iter().map(|byte| format!("{byte:02x}")).collect();
        Ok(Arc::new(Reading { source, parsed, hash }))
    }
}
