use doorstep_wire::{Name, Rcode, Record, Section};

use crate::testing::{Fixture, load, logged, refusal, upstream};

/// The lines that `queries` leave. A name's first label says how it is answered.
fn lines(directives: &str, queries: &[&str]) -> Vec<String> {
    upstream(|request, answer| match request.name().clone().labels().next().unwrap() {
        b"relayed" => request.upstream = Some(([192, 0, 2, 53], 53).into()),
        b"missing" => answer.set_rcode(Rcode::NXDOMAIN),
        b"broken" => answer.set_rcode(Rcode::SERVFAIL),
        b"dropped" => request.silenced = true,
        b"empty" => {
            answer.push(Section::Authority, &Record::soa(Name::root(), 5, request.name(), request.name(), [1; 5]))
        }
        b"long" => (0..40).for_each(|last| {
            answer.push(Section::Answer, &Record::address(request.name().clone(), 5, [192, 0, 2, last].into()))
        }),
        _ => answer.push(Section::Answer, &Record::address(request.name().clone(), 5, [192, 0, 2, 1].into())),
    });
    let fixture = Fixture::new(&format!("{directives}\nmock"));
    logged();
    queries.iter().for_each(|query| drop(fixture.try_ask(query)));
    logged()
}

#[test]
fn the_common_format_is_that_of_coredns() {
    let lines = lines("log", &["example.org A", "example.org TYPE999 CH +tcp +do +cd +from=[2001:db8::1]:77"]);
    let expected = [
        r#"[INFO] 10.0.0.9:4000 - 4660 "A IN example.org. udp 29 false 512" NOERROR qr,rd,ra 56"#,
        r#"[INFO] [2001:db8::1]:77 - 4660 "TYPE999 CH example.org. tcp 40 true 65535" NOERROR qr,rd,ra,cd 56"#,
    ];
    let (starts, durations): (Vec<_>, Vec<_>) = lines.iter().map(|line| line.rsplit_once(' ').unwrap()).unzip();
    assert_eq!(starts, expected);
    assert!(durations[0].strip_suffix('s').unwrap().parse::<f64>().unwrap() > 0.0);
}

#[test]
fn a_reply_that_is_cut_short_shows_tc() {
    let lines = lines("log . {>rflags}", &["long A", "long A +tcp", "long A +size=673", "long A +size=672"]);
    assert_eq!(lines, ["[INFO] qr,tc,rd,ra", "[INFO] qr,rd,ra", "[INFO] qr,rd,ra", "[INFO] qr,tc,rd,ra"]);
}

#[test]
fn only_an_opt_record_that_came_with_the_answer_adds_to_its_size() {
    let queries = ["relayed A", "relayed A +do", "relayed A +do"];
    assert_eq!(lines("log . {rsize}", &queries), ["[INFO] 25", "[INFO] 36", "[INFO] 36"]);
    assert_eq!(lines("log . {rsize}\ncache", &queries), ["[INFO] 25"; 3]);
}

#[test]
fn the_class_any_is_told_from_the_type() {
    assert_eq!(lines("log . {type}/{class}", &["a ANY CLASS255"]), ["[INFO] ANY/CLASS255"]);
}

#[test]
fn other_braces_stay_text() {
    let format = r#"{"q":"{name}","at":{"ip":"{local}"},"pod":"{/kubernetes/pod}","size":{>bufsize}}{"#;
    let format = format!("log . \"{}\"", format.replace('"', "\\\""));
    assert_eq!(
        lines(&format, &["a A +size=1400"]),
        [r#"[INFO] {"q":"a.","at":{"ip":"127.0.0.1"},"pod":"-","size":1400}{"#]
    );
    assert!(lines("log {combined}", &["a A"])[0].ends_with(r#"s "0""#));
}

#[test]
fn neither_a_name_nor_a_format_breaks_the_line() {
    assert_eq!(lines("log . \"{name}\n\t{type}\"", &[r#"a\010\027"b A"#]), ["[INFO] a\\010\\027\\\"b.\\n\tA"]);
}

#[test]
fn classes_select_answers() {
    let queries = ["a A", "missing A", "empty A", "broken A", "dropped A"];
    let of =
        |classes: &str| lines(&format!("log . {{/log/class}}:{{/log/type}}:{{rcode}} {{\n{classes}\n}}"), &queries);
    assert_eq!(of("class success"), ["[INFO] success:NOERROR:NOERROR"]);
    assert_eq!(of("class denial"), ["[INFO] denial:NXDOMAIN:NXDOMAIN", "[INFO] denial:NODATA:NOERROR"]);
    assert_eq!(of("class error"), ["[INFO] error:SERVERERROR:SERVFAIL", "[INFO] error:OTHERERROR:-"]);
    assert_eq!(of("class error\nclass success").len(), 3);
    assert_eq!(of("class error all").len(), 5);
}

#[test]
fn the_first_line_that_covers_a_name_decides() {
    let directives = "log A.org net 1:{name}\nlog b.a.org org 2:{name}";
    let queries = ["b.a.org A", "c.org A", "x.net A", "x.com A"];
    assert_eq!(lines(directives, &queries), ["[INFO] 1:b.a.org.", "[INFO] 2:c.org.", "[INFO] 1:x.net."]);
}

#[test]
fn slips_are_refused_or_warned_of() {
    assert_eq!(refusal("log {\nclass errors\n}").0, "errors");
    assert_eq!(refusal("log {\nclasses error\n}").0, "classes");
    assert_eq!(refusal("log a..b").0, "a..b");
    for (lines, help) in
        [("log . combined", "`{combined}`"), ("log . {nmae}", "`{name}`"), ("log\nlog org", "move this one up")]
    {
        let loaded = load(&format!(". {{\n{lines}\n}}"), &[]);
        assert!(!loaded.has_errors() && loaded.diagnostics[0].to_string().contains(help), "{lines}");
    }
}
