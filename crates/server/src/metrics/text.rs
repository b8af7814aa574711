//! Prometheus's text format.
//!
//! `prometheus` and `prometheus-client` take each label apart and format it at every scrape. Here a series keeps its
//! labels as one finished string, and what is left to write is no longer than an adapter to either would be.

use std::fmt::{Display, Write};
use std::sync::Arc;

use super::Histogram;
use super::family::{REGISTRY, Series};

/// `name="value"` pairs with commas between.
pub(super) fn label_text<'a>(labels: impl IntoIterator<Item = (&'a str, &'a str)>) -> String {
    let escape = |value: &str| value.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n");
    labels.into_iter().map(|(name, value)| format!("{name}=\"{}\"", escape(value))).collect::<Vec<_>>().join(",")
}

/// A page of metrics being written.
#[derive(Default)]
pub struct Text(String);

impl Text {
    /// Opens a family. `kind` is `counter`, `gauge` or `histogram`.
    pub fn family(&mut self, name: &str, kind: &str, help: &str) {
        let _ = writeln!(self.0, "# HELP {name} {help}\n# TYPE {name} {kind}");
    }

    pub fn sample(&mut self, name: &str, labels: &[(&str, &str)], value: impl Display) {
        self.line(name, "", &label_text(labels.iter().copied()), value);
    }

    pub fn into_string(self) -> String {
        self.0
    }

    fn line(&mut self, name: &str, suffix: &str, labels: &str, value: impl Display) {
        let _ = match labels {
            "" => writeln!(self.0, "{name}{suffix} {value}"),
            _ => writeln!(self.0, "{name}{suffix}{{{labels}}} {value}"),
        };
    }

    fn histogram(&mut self, name: &str, labels: &str, histogram: Histogram) {
        let (buckets, comma) = (histogram.buckets, if labels.is_empty() { "" } else { "," });
        let bounds = buckets.bounds.iter().map(|&bound| (bound as f64 / buckets.units_per_one).to_string());
        let mut count = 0;
        for (index, bound) in bounds.chain(["+Inf".to_owned()]).enumerate() {
            count += histogram.first.offset(1 + index).sum();
            self.line(name, "_bucket", &format!("{labels}{comma}le=\"{bound}\""), count);
        }
        self.line(name, "_sum", labels, histogram.first.sum() as f64 / buckets.units_per_one);
        self.line(name, "_count", labels, count);
    }
}

/// Writes every registered series. The registry is locked only to copy each family's handles.
pub fn scrape() -> Text {
    let mut text = Text::default();
    let names: Vec<_> = REGISTRY.lock().keys().copied().collect();
    for name in names {
        let Some((help, members)) = REGISTRY.lock().get(name).cloned() else { continue };
        match members.values().next() {
            Some(Series::Counter(_)) => text.family(name, "counter", help),
            Some(Series::Histogram(_)) => text.family(name, "histogram", help),
            Some(Series::Gauge(_)) => text.family(name, "gauge", help),
            None => {}
        }
        for (labels, series) in members {
            match series {
                Series::Counter(counter) => text.line(name, "", &labels, counter.get()),
                Series::Histogram(histogram) => text.histogram(name, &labels, histogram),
                Series::Gauge(read) => match read() {
                    Some(value) => text.line(name, "", &labels, value),
                    None => forget_gauge(name, &labels, &read),
                },
            }
        }
    }
    text
}

/// Removes a gauge that has ended, unless another has taken its labels meanwhile.
fn forget_gauge(name: &str, labels: &str, ended: &Arc<dyn Fn() -> Option<f64> + Send + Sync>) {
    if let Some((_, members)) = REGISTRY.lock().get_mut(name)
        && matches!(members.get(labels), Some(Series::Gauge(read)) if Arc::ptr_eq(read, ended))
    {
        members.remove(labels);
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Buckets, Counter, Family, Gauge};
    use super::*;

    #[test]
    fn threads_add_up_and_labels_stay_text() {
        static COUNT: Family<Counter> = Family::counter("test_total", "Help.", &["zone"]);
        let threads = [(); 3].map(|()| std::thread::spawn(|| COUNT.with(&["a\"\\\n"]).add(2)));
        threads.into_iter().for_each(|thread| thread.join().unwrap());
        let expected = "# HELP test_total Help.\n# TYPE test_total counter\ntest_total{zone=\"a\\\"\\\\\\n\"} 6\n";
        assert!(scrape().into_string().contains(expected));
    }

    #[test]
    fn buckets_are_cumulative_and_include_their_bound() {
        static BUCKETS: Buckets = Buckets { bounds: &[10, 20], units_per_one: 10.0 };
        static SIZES: Family<Histogram> = Family::histogram("test_size", "Help.", &[], &BUCKETS);
        [10, 11, 25].into_iter().for_each(|units| SIZES.with(&[]).observe(units));
        let expected = "test_size_bucket{le=\"1\"} 1\ntest_size_bucket{le=\"2\"} 2\ntest_size_bucket{le=\"+Inf\"} 3\n\
                        test_size_sum 4.6\ntest_size_count 3\n";
        assert!(scrape().into_string().contains(expected));
    }

    #[test]
    fn a_gauge_goes_with_its_owner() {
        static LEVEL: Family<Gauge> = Family::gauge("test_level", "Help.", &[]);
        let owner = Arc::new(7.0);
        let weak = Arc::downgrade(&owner);
        LEVEL.watch(&[], move || weak.upgrade().map(|level| *level));
        assert!(scrape().into_string().contains("\ntest_level 7\n"));
        drop(owner);
        assert!(!scrape().into_string().contains("\ntest_level "));
    }
}
