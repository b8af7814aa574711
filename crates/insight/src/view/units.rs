//! Numbers, at the precision that a glance needs.

/// `987`, `12.3k`, `4.56M`.
pub fn count(count: u64) -> String {
    match count {
        ..10_000 => count.to_string(),
        10_000..999_500 => three_digits(count as f64 / 1e3) + "k",
        _ => three_digits(count as f64 / 1e6) + "M",
    }
}

/// The form of a noun that goes with `number`.
pub fn noun<'a>(number: u64, one: &'a str, many: &'a str) -> &'a str {
    if number == 1 { one } else { many }
}

pub fn percent(share: Option<f64>) -> String {
    match share.map(|share| share * 100.0) {
        None => "-".to_owned(),
        Some(percent @ (0.0 | 100.0)) => format!("{percent}%"),
        // Rounding must not turn "few" into "none", or "most" into "all".
        Some(..0.1) => "<0.1%".to_owned(),
        Some(percent) => format!("{:.1}%", percent.min(99.9)),
    }
}

pub fn millis(millis: f64) -> String {
    match millis {
        ..1.0 => format!("{:.0}µs", millis * 1e3),
        ..10.0 => format!("{millis:.1}ms"),
        ..1000.0 => format!("{millis:.0}ms"),
        _ => format!("{:.1}s", millis / 1e3),
    }
}

pub fn bytes(bytes: u64) -> String {
    match bytes {
        ..0x10_0000 => format!("{}Ki", bytes.div_ceil(1024)),
        _ => three_digits(bytes as f64 / f64::from(1 << 20)) + "Mi",
    }
}

/// As kubectl shows ages.
pub fn age(seconds: u64) -> String {
    match seconds {
        ..120 => format!("{seconds}s"),
        120..7200 => format!("{}m", seconds / 60),
        7200..172_800 => format!("{}h{}m", seconds / 3600, seconds / 60 % 60),
        _ => format!("{}d{}h", seconds / 86_400, seconds / 3600 % 24),
    }
}

fn three_digits(number: f64) -> String {
    let decimals = usize::from(number < 9.995) + usize::from(number < 99.95);
    format!("{number:.decimals$}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_keeps_the_meaning() {
        assert_eq!([9999, 12_345, 99_990, 999_600].map(count), ["9999", "12.3k", "100k", "1.00M"]);
        assert_eq!([0.0, 0.0001, 0.5, 0.99999, 1.0].map(Some).map(percent), ["0%", "<0.1%", "50.0%", "99.9%", "100%"]);
        assert_eq!([0.012, 1.26, 250.0, 2000.0].map(millis), ["12µs", "1.3ms", "250ms", "2.0s"]);
    }
}
