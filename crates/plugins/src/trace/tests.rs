use crate::testing::{load, refusal};

#[test]
fn it_loads_with_a_warning() {
    let loaded = load(". {\ntrace Zipkin tracer:9411 {\nevery 100\nclient_server\n}\n}", &[]);
    assert!(!loaded.has_errors() && loaded.diagnostics[0].message.contains("does nothing"));
    assert_eq!(refusal("trace {\nevry 100\n}").0, "evry");
}
