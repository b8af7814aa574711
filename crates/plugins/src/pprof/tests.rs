use crate::testing::{load, refusal};

#[test]
fn it_loads_with_a_warning() {
    let loaded = load(". {\npprof :6053 {\nblock 5\n}\n}", &[]);
    assert!(!loaded.has_errors() && loaded.diagnostics[0].message.contains("does nothing"));
    assert_eq!(loaded.config.endpoints().count(), 0);
    assert_eq!(refusal("pprof 6053").0, "6053");
}
