use crate::testing::{load, refusal};

#[test]
fn jitter_is_at_most_half_of_the_interval() {
    let seconds = |line: &str| {
        let timer = load(&format!(". {{\n{line}\n}}"), &[]).config.reload_timer().unwrap();
        (timer.interval.as_secs(), timer.jitter.as_secs())
    };
    assert_eq!(seconds("reload"), (30, 15));
    assert_eq!(seconds("reload 10s"), (10, 5));
    assert_eq!(seconds("reload 1m 2s"), (60, 2));
    assert_eq!(seconds("reload 1m 0s"), (60, 0));
}

#[test]
fn short_times_are_refused() {
    assert_eq!(refusal("reload 1s").0, "1s");
    assert_eq!(refusal("reload 5s 500ms").0, "500ms");
}
