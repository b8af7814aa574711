use crate::*;

const CONFIG_MAP: &str = "\
apiVersion: v1
kind: ConfigMap
metadata: {name: node-local-dns, namespace: kube-system}
data:
  Corefile: |
    a.test {
        bufsize 1
        whoami
    }
    b.test {
        bufsize 1
        local
    }
    a.test {
        whoami
    }
";

fn workload(image: &str, args: &str, map: &str) -> String {
    format!(
        "---
kind: Deployment
metadata: {{name: dns}}
spec:
  template:
    spec:
      containers:
      - image: {image}
        args: {args}
        env: [{{name: SIZE, value: '7'}}]
        volumeMounts: [{{name: main, mountPath: /etc/coredns}}, {{name: more, mountPath: /etc/coredns/custom}}]
      volumes:
      - {{name: main, configMap: {map}}}
      - {{name: more, configMap: {{name: custom}}}}
"
    )
}

#[test]
fn faults_are_at_their_lines_in_the_yaml_however_it_was_saved() {
    for text in [CONFIG_MAP.to_owned(), format!("\u{feff}{}", CONFIG_MAP.replace('\n', "\r\n"))] {
        let report = check("", &text);
        assert_eq!(targets(&report), ["node-local-dns/Corefile node-cache"]);
        assert_eq!(findings(&report), ["error 7 1", "error 11 1", "error 12 local", "error 14 a.test"]);
        assert!(messages(&report).contains("the one at input:6"), "{}", messages(&report));
    }
}

#[test]
fn a_list_in_json_is_read_too() {
    let list = r#"{"kind": "List", "items": [{"kind": "ConfigMap", "metadata": {"name": "coredns"},
        "data": {"Corefile": ". {\n  whoami\n  bufsize 77\n}\n"}}]}"#;
    let report = check("", list);
    assert_eq!(
        (targets(&report), findings(&report)),
        (vec!["coredns/Corefile coredns".into()], vec!["error 2 77".into()])
    );
}

#[test]
fn the_workload_gives_the_image_the_imports_and_the_variables() {
    let maps = "kind: ConfigMap\nmetadata: {name: dns}\ndata:\n  main: |\n    . {\n      import custom/*.override\n      \
        bufsize {$SIZE}\n      whoami\n    }\n---\nkind: ConfigMap\nmetadata: {name: custom}\ndata:\n  a.override: multisocket 2\n";
    let image = "registry.example:5000/coredns/coredns:v1.11.3@sha256:00";
    let stream = maps.to_owned()
        + &workload(image, "[-conf, /etc/coredns/Corefile]", "{name: dns, items: [{key: main, path: Corefile}]}");
    let report = check("", &stream);
    assert_eq!(targets(&report), ["dns/main coredns:1.11.3"]);
    assert_eq!(findings(&report), ["error 7 {$SIZE}", "error 14 multisocket"]);
    assert_eq!(findings(&check("coredns:1.12.0", &stream)), ["error 7 {$SIZE}"]);
}

#[test]
fn node_cache_reads_its_base_corefile() {
    let map = "{name: node-local-dns, items: [{key: Corefile, path: Corefile.base}]}";
    let stream = CONFIG_MAP.to_owned() + &workload("dns/k8s-dns-node-cache:1.23.1", "[-conf=/etc/Corefile]", map);
    assert_eq!(targets(&check("", &stream)), ["node-local-dns/Corefile node-cache:1.23.1"]);
}

#[test]
fn manifests_that_leave_nothing_to_check_do_not_pass() {
    for text in [
        "apiVersion: v1\nkind: List\nitems: []\n",
        "kind: ConfigMap\ndata: [\n",
        "kind: ConfigMap\ndata: {Corefile: }\n",
    ] {
        assert_eq!(check("", text).errors(), 1, "{text}");
    }
    assert!(messages(&check("", &format!("{CONFIG_MAP}---\n{CONFIG_MAP}"))).contains("twice"));
}
