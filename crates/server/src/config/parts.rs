//! What directives have built at some cost, and the next load need not build again.

use std::any::Any;
use std::sync::Arc;

use ahash::AHashMap;

type Part = Arc<dyn Any + Send + Sync>;

/// Each part under the bytes that it was made from.
#[derive(Default)]
pub(crate) struct Parts(AHashMap<Arc<[u8]>, Part>);

impl Parts {
    /// The part for `key`, from this load or else from the `earlier` one, which passes it on.
    pub fn find<T: Any + Send + Sync>(&mut self, key: &[u8], earlier: &Parts) -> Option<Arc<T>> {
        if let Some((key, part)) = earlier.0.get_key_value(key) {
            self.0.entry(key.clone()).or_insert_with(|| part.clone());
        }
        self.get(key)
    }

    pub fn get<T: Any + Send + Sync>(&self, key: &[u8]) -> Option<Arc<T>> {
        self.0.get(key)?.clone().downcast().ok()
    }

    pub fn insert(&mut self, key: &[u8], part: Part) {
        self.0.insert(key.into(), part);
    }
}
