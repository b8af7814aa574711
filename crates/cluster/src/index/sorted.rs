//! A sorted multimap whose copies share memory.

use std::sync::Arc;

/// A write to a shared map copies one chunk and the list of chunks. At this size both take a few microseconds with
/// 100,000 entries, and some tens with a million.
const CHUNK: usize = 256;

type Chunk<K, V> = Arc<Vec<(K, V)>>;

/// Cloning costs one reference count. Unlike a hash trie it spends almost nothing per entry, and it can be read from
/// a key onwards.
#[derive(Clone)]
pub struct SortedMap<K, V> {
    /// Each with its last key. None is empty.
    chunks: Arc<Vec<(K, Chunk<K, V>)>>,
}

impl<K, V> Default for SortedMap<K, V> {
    fn default() -> Self {
        Self { chunks: Arc::default() }
    }
}

impl<K: Copy + Ord, V: Clone> SortedMap<K, V> {
    /// The entries whose key is `key` or later, in order.
    pub fn from(&self, key: K) -> impl Iterator<Item = &(K, V)> + Clone {
        let (first, later) = match &self.chunks[self.chunk_of(key)..] {
            [(_, first), later @ ..] => (&first[first.partition_point(|entry| entry.0 < key)..], later),
            [] => (&[][..], &[][..]),
        };
        first.iter().chain(later.iter().flat_map(|(_, chunk)| chunk.iter()))
    }

    pub fn get(&self, key: K) -> impl Iterator<Item = &V> + Clone {
        self.from(key).take_while(move |entry| entry.0 == key).map(|entry| &entry.1)
    }

    pub fn insert(&mut self, key: K, value: V) {
        let at = self.chunk_of(key).min(self.chunks.len().saturating_sub(1));
        let chunks = Arc::make_mut(&mut self.chunks);
        let Some((last, chunk)) = chunks.get_mut(at) else {
            return chunks.push((key, Arc::new(vec![(key, value)])));
        };
        let chunk = Arc::make_mut(chunk);
        if chunk.len() == chunk.capacity() {
            // Doubling would leave half of the memory unused.
            chunk.reserve_exact(CHUNK / 8);
        }
        chunk.insert(chunk.partition_point(|entry| entry.0 < key), (key, value));
        *last = key.max(*last);
        if chunk.len() >= CHUNK {
            let upper = (*last, Arc::new(chunk.split_off(CHUNK / 2)));
            chunk.shrink_to_fit();
            *last = chunk[CHUNK / 2 - 1].0;
            chunks.insert(at + 1, upper);
        }
    }

    /// Removes the first value of `key` that is `wanted`.
    pub fn remove(&mut self, key: K, wanted: impl Fn(&V) -> bool) -> Option<V> {
        let candidates = self.chunks.iter().enumerate().skip(self.chunk_of(key));
        let (at, position, _) = candidates
            .flat_map(|(at, (_, chunk))| {
                let start = chunk.partition_point(|entry| entry.0 < key);
                chunk.iter().enumerate().skip(start).map(move |(position, entry)| (at, position, entry))
            })
            .take_while(|(_, _, entry)| entry.0 == key)
            .find(|(_, _, entry)| wanted(&entry.1))?;
        let chunks = Arc::make_mut(&mut self.chunks);
        let chunk = Arc::make_mut(&mut chunks[at].1);
        let (_, value) = chunk.remove(position);
        match chunk.last() {
            Some(&(last, _)) => chunks[at].0 = last,
            None => drop(chunks.remove(at)),
        }
        Some(value)
    }

    fn chunk_of(&self, key: K) -> usize {
        self.chunks.partition_point(|(last, _)| *last < key)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use rand::rngs::StdRng;
    use rand::{RngExt, SeedableRng};

    use super::*;

    fn assert_same(map: &SortedMap<u32, u32>, model: &BTreeSet<(u32, u32)>, keys: u32) {
        assert!(map.from(0).map(|entry| entry.0).eq(model.iter().map(|entry| entry.0)));
        for key in 0..keys {
            let expected: BTreeSet<_> = model.range((key, 0)..(key + 1, 0)).map(|entry| &entry.1).collect();
            assert_eq!(map.get(key).collect::<BTreeSet<_>>(), expected);
        }
    }

    #[test]
    fn it_agrees_with_a_model_and_leaves_earlier_copies_alone() {
        // From one key that spans many chunks to keys that are nearly all different.
        for keys in [1, 7, 3000] {
            let mut random = StdRng::seed_from_u64(keys.into());
            let (mut map, mut model, mut copies) = (SortedMap::default(), BTreeSet::new(), Vec::new());
            for step in 0..6000 {
                let (key, value) = (random.random_range(0..keys), random.random_range(0..3000 / keys));
                if model.remove(&(key, value)) {
                    assert_eq!(map.remove(key, |other| *other == value), Some(value));
                } else {
                    assert_eq!(map.remove(key, |other| *other == value), None);
                    model.insert((key, value));
                    map.insert(key, value);
                }
                if step % 1000 == 999 {
                    copies.push((map.clone(), model.clone()));
                }
            }
            for (key, value) in model {
                map.remove(key, |other| *other == value).unwrap();
            }
            assert!(map.chunks.is_empty());
            copies.iter().for_each(|(map, model)| assert_same(map, model, keys));
        }
    }
}
