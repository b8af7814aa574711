//! Families of series, and the registry that holds them.

use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use super::cells::Cell;
use super::text::label_text;

/// Upper bounds in whole units, of which `units_per_one` make the unit that a scrape shows.
#[derive(Debug)]
pub struct Buckets {
    pub bounds: &'static [u64],
    pub units_per_one: f64,
}

/// CoreDNS's buckets for durations: from 250 µs, doubling. In nanoseconds.
pub static SECONDS: Buckets = Buckets {
    bounds: &{
        let mut bounds = [250_000; 16];
        let mut index = 0;
        while index < bounds.len() {
            bounds[index] <<= index;
            index += 1;
        }
        bounds
    },
    units_per_one: 1e9,
};

#[derive(Clone, Copy, Debug)]
pub struct Counter(Cell);

impl Counter {
    #[inline]
    pub fn inc(self) {
        self.0.add(1);
    }

    #[inline]
    pub fn add(self, amount: u64) {
        self.0.add(amount);
    }

    pub fn get(self) -> u64 {
        self.0.sum()
    }
}

/// The first cell holds the sum, and one for each bucket follows.
#[derive(Clone, Copy, Debug)]
pub struct Histogram {
    pub(super) first: Cell,
    pub(super) buckets: &'static Buckets,
}

impl Histogram {
    #[inline]
    pub fn observe(self, units: u64) {
        let bucket = self.buckets.bounds.iter().take_while(|&&bound| units > bound).count();
        self.first.add(units);
        self.first.offset(1 + bucket).add(1);
    }

    /// For [`SECONDS`] and other buckets in nanoseconds.
    #[inline]
    pub fn observe_duration(self, duration: Duration) {
        self.observe(duration.as_nanos() as u64);
    }
}

/// A value that is read at each scrape.
pub enum Gauge {}

#[derive(Clone)]
pub(super) enum Series {
    Counter(Counter),
    Histogram(Histogram),
    Gauge(Arc<dyn Fn() -> Option<f64> + Send + Sync>),
}

/// A family's help text, and its series by their labels.
pub(super) type Members = (&'static str, BTreeMap<Arc<str>, Series>);

pub(super) static REGISTRY: Mutex<BTreeMap<&'static str, Members>> = Mutex::new(BTreeMap::new());

/// A metric's name and the names of its labels.
pub struct Family<Kind> {
    name: &'static str,
    help: &'static str,
    labels: &'static [&'static str],
    buckets: &'static Buckets,
    kind: PhantomData<fn() -> Kind>,
}

impl<Kind> Family<Kind> {
    const fn new(name: &'static str, help: &'static str, labels: &'static [&'static str]) -> Self {
        Family { name, help, labels, buckets: &SECONDS, kind: PhantomData }
    }

    fn with_members<T>(&self, values: &[&str], act: impl FnOnce(&mut BTreeMap<Arc<str>, Series>, Arc<str>) -> T) -> T {
        assert_eq!(values.len(), self.labels.len(), "wrong number of labels for {}", self.name);
        let labels = label_text(self.labels.iter().copied().zip(values.iter().copied())).into();
        act(&mut REGISTRY.lock().entry(self.name).or_insert_with(|| (self.help, BTreeMap::new())).1, labels)
    }

    fn series(&self, values: &[&str], make: impl FnOnce() -> Series) -> Series {
        self.with_members(values, |members, labels| members.entry(labels).or_insert_with(make).clone())
    }
}

impl Family<Counter> {
    pub const fn counter(name: &'static str, help: &'static str, labels: &'static [&'static str]) -> Self {
        Family::new(name, help, labels)
    }

    /// The series with these label values. Scrapes show it from now on.
    pub fn with(&self, values: &[&str]) -> Counter {
        match self.series(values, || Series::Counter(Counter(Cell::allocate(1)))) {
            Series::Counter(counter) => counter,
            _ => panic!("{} is not only a counter", self.name),
        }
    }
}

impl Family<Histogram> {
    pub const fn histogram(
        name: &'static str,
        help: &'static str,
        labels: &'static [&'static str],
        buckets: &'static Buckets,
    ) -> Self {
        Family { buckets, ..Family::new(name, help, labels) }
    }

    /// The series with these label values. Scrapes show it from now on.
    pub fn with(&self, values: &[&str]) -> Histogram {
        let make = || {
            Series::Histogram(Histogram { first: Cell::allocate(self.buckets.bounds.len() + 2), buckets: self.buckets })
        };
        match self.series(values, make) {
            Series::Histogram(histogram) => histogram,
            _ => panic!("{} is not only a histogram", self.name),
        }
    }
}

impl Family<Gauge> {
    pub const fn gauge(name: &'static str, help: &'static str, labels: &'static [&'static str]) -> Self {
        Family::new(name, help, labels)
    }

    /// Has each scrape ask `read` for the series' value, until it gives `None`. Hold state weakly in it.
    pub fn watch(&self, values: &[&str], read: impl Fn() -> Option<f64> + Send + Sync + 'static) {
        self.with_members(values, |members, labels| members.insert(labels, Series::Gauge(Arc::new(read))));
    }

    pub fn set(&self, values: &[&str], value: f64) {
        self.watch(values, move || Some(value));
    }

    /// Removes all of the family's series.
    pub fn clear(&self) {
        REGISTRY.lock().remove(self.name);
    }
}
