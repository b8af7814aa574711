use std::os::unix::fs::symlink;

use tempfile::TempDir;

use super::*;

const BASE: &str = "\
cluster.local:53 {
    bind __PILLAR__LOCAL__DNS__ __PILLAR__DNS__SERVER__
    forward . __PILLAR__CLUSTER__DNS__ {
            force_tcp
    }
    prometheus __PROMETHEUS__ENDPOINT__
}
.:53 {
    forward . __PILLAR__UPSTREAM__SERVERS__ {
            force_tcp
    }
}
";
const STUB: (&str, &str) = ("stubDomains", r#"{"corp.example": ["192.0.2.1", "[2001:db8::1]:5353"]}"#);

/// One folder stands in for both ConfigMap volumes.
struct Pod(TempDir);

impl Pod {
    fn new(base: &str, keys: &[(&str, &str)]) -> Self {
        let pod = Self(TempDir::new().unwrap());
        for key in ["Corefile.base", "stubDomains", "upstreamNameservers"] {
            symlink(format!("..data/{key}"), pod.path(key)).unwrap();
        }
        pod.update(base, keys);
        pod
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// As kubelet does it: the keys' own links stay, and `..data` is swapped.
    fn update(&self, base: &str, keys: &[(&str, &str)]) {
        let data = TempDir::new_in(&self.0).unwrap().keep();
        for (key, text) in [("Corefile.base", base)].iter().chain(keys) {
            fs::write(data.join(key), text).unwrap();
        }
        symlink(data, self.path("..data_tmp")).unwrap();
        fs::rename(self.path("..data_tmp"), self.path("..data")).unwrap();
    }

    fn settings(&self) -> TemplateSettings {
        TemplateSettings {
            base: self.path("Corefile.base"),
            kube_dns: self.0.path().to_owned(),
            output: self.path("Corefile"),
            addresses: vec!["169.254.25.10".parse().unwrap(), "fd00::10".parse().unwrap()],
            dns_port: 53,
            prometheus_address: ":9253".into(),
            cluster_dns_variable: "KUBE_DNS_SERVICE_HOST".into(),
            cluster_dns: "10.96.0.10".parse().ok(),
        }
    }

    fn start(&self) -> Template {
        let check =
            |text: &str| if text.matches("cluster.local:53").count() > 1 { Err("twice".into()) } else { Ok(()) };
        Template::start(self.settings(), check).unwrap()
    }

    fn corefile(&self) -> String {
        fs::read_to_string(self.path("Corefile")).unwrap()
    }
}

#[test]
fn placeholders_are_filled() {
    let pod = Pod::new(BASE, &[]);
    pod.start();
    let expected = "cluster.local:53 { bind 169.254.25.10 fd00::10 forward . 10.96.0.10 { force_tcp } \
                    prometheus :9253 } .:53 { forward . /etc/resolv.conf { force_tcp } }";
    assert_eq!(pod.corefile().split_whitespace().collect::<Vec<_>>().join(" "), expected);
}

#[test]
fn f24_a_swap_is_noticed_and_stub_domains_get_no_force_tcp() {
    let pod = Pod::new(BASE, &[]);
    let mut template = pod.start();
    assert!(!template.refresh());
    pod.update(&BASE.replace(".:53", ".:54"), &[STUB]);
    assert!(template.refresh());
    assert!(pod.corefile().contains("\n.:54 {"));
    assert!(pod.corefile().ends_with(
        "\ncorp.example:53 {\n    errors\n    cache 30\n    bind 169.254.25.10 fd00::10\n    \
         forward . 192.0.2.1 [2001:db8::1]:5353\n}\n"
    ));
}

#[test]
fn named_upstreams_are_asked_over_udp_however_the_files_were_saved() {
    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let pod = Pod::new(&windows(BASE), &[("upstreamNameservers", &windows("[\"192.0.2.8\"]\n"))]);
    pod.start();
    assert!(pod.corefile().starts_with("cluster.local"));
    assert!(pod.corefile().ends_with(".:53 {\n    forward . 192.0.2.8\n}\n"));
}

#[test]
fn a_bad_key_leaves_the_last_good_state_and_names_the_fault() {
    let pod = Pod::new(BASE, &[STUB]);
    let mut template = pod.start();
    for (key, text, cause) in [
        ("stubDomains", "{", "bad JSON"),
        ("stubDomains", r#"{"a {\n}\nb": ["192.0.2.1"]}"#, "not a domain"),
        ("stubDomains", r#"{"a": ["192.0.2.1\n    log"]}"#, "neither IP"),
        ("stubDomains", r#"{"a": ["/etc/passwd"]}"#, "neither IP"),
        ("stubDomains", r#"{"a": []}"#, "no servers"),
        ("stubDomains", r#"{"cluster.local": ["192.0.2.1"]}"#, "twice"),
        ("upstreamNameservers", r#"["192.0.2.1:0"]"#, "neither IP"),
        ("upstreamNameservers", r#"["::1", "::2", "::3", "::4"]"#, "at most 3"),
    ] {
        pod.update(BASE, &[(key, text)]);
        assert!(!template.refresh(), "{text}");
        assert!(template.problems[0].contains(cause), "{:?}", template.problems);
    }
    pod.update(&format!("# new\n{BASE}"), &[("stubDomains", "{")]);
    assert!(template.refresh());
    assert!(pod.corefile().starts_with("# new") && pod.corefile().contains("corp.example"));
}

#[test]
fn the_upstream_service_is_needed_only_where_it_is_used() {
    let start = |base: &str| {
        let pod = Pod::new(base, &[]);
        Template::start(TemplateSettings { cluster_dns: None, ..pod.settings() }, |_| Ok(())).err()
    };
    assert!(start(BASE).unwrap().to_string().contains("Corefile.base:3: __PILLAR__CLUSTER__DNS__ needs"));
    assert!(start(". { # was __PILLAR__CLUSTER__DNS__\n}\n").is_none());
}

#[test]
fn without_a_base_the_corefile_is_left_alone() {
    let pod = Pod::new(BASE, &[STUB]);
    fs::remove_file(pod.path("Corefile.base")).unwrap();
    fs::write(pod.path("Corefile"), "mine").unwrap();
    assert!(pod.start().problems.is_empty());
    assert_eq!(pod.corefile(), "mine");
}
