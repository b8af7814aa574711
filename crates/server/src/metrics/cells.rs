//! Numbers that each thread adds to on its own, and that a scrape sums.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

use thread_local::ThreadLocal;

/// Each further chunk is as large as all before it.
const FIRST_CHUNK_BITS: u32 = 9;

#[derive(Default)]
struct Chunks([OnceLock<Box<[AtomicU64]>>; 24]);

static THREADS: ThreadLocal<Chunks> = ThreadLocal::new();
static NEXT: AtomicU32 = AtomicU32::new(1 << FIRST_CHUNK_BITS);

#[derive(Clone, Copy, Debug)]
pub(super) struct Cell(u32);

impl Cell {
    /// The first of `count` new cells.
    pub fn allocate(count: usize) -> Cell {
        Cell(NEXT.fetch_add(count as u32, Relaxed))
    }

    #[inline]
    pub fn offset(self, by: usize) -> Cell {
        Cell(self.0 + by as u32)
    }

    /// The chunk, its length and the place in it.
    #[inline]
    fn locate(self) -> (usize, usize, usize) {
        let bits = self.0.ilog2();
        ((bits - FIRST_CHUNK_BITS) as usize, 1 << bits, self.0 as usize - (1 << bits))
    }

    #[inline]
    pub fn add(self, amount: u64) {
        let (chunk, length, place) = self.locate();
        let cells = THREADS.get_or_default().0[chunk].get_or_init(|| (0..length).map(|_| AtomicU64::new(0)).collect());
        // Only this thread writes here, so no locked instruction is needed.
        cells[place].store(cells[place].load(Relaxed).wrapping_add(amount), Relaxed);
    }

    pub fn sum(self) -> u64 {
        let (chunk, _, place) = self.locate();
        THREADS
            .iter()
            .filter_map(|chunks| chunks.0[chunk].get())
            .map(|cells| cells[place].load(Relaxed))
            .fold(0, u64::wrapping_add)
    }
}
