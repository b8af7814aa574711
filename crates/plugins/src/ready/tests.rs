use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use doorstep_corefile::{Diagnostic, Directive, Source};
use doorstep_server::{HttpView, Loader, Plugin, Setup};

use crate::testing::{logged, refusal};

struct Switch(AtomicBool);

impl Plugin for Switch {
    fn setup(_: &[Directive], _: &mut Setup<'_>) -> Result<Option<Switch>, Diagnostic> {
        Ok(Some(Switch(false.into())))
    }

    fn is_ready(&self) -> bool {
        self.0.load(Relaxed)
    }
}

#[test]
fn only_a_continuous_monitor_sees_a_relapse() {
    for (monitor, after_relapse) in [("until-ready", "200 OK"), ("continuously", "503 switch")] {
        let corefile = format!(". {{\nready {{\nmonitor {monitor}\n}}\nswitch\n}}\nunwatched {{\nswitch\n}}");
        let loader = Loader::new(Arc::new(crate::registry().with::<Switch>("switch")));
        let config = loader.load(&Source::new("Corefile", corefile)).config;
        let probe = |is_ready, stopping| {
            config.blocks[0].plugin::<Switch>().unwrap().0.store(is_ready, Relaxed);
            let page = (config.endpoints().next().unwrap().handler)(&HttpView { config: &config, stopping });
            format!("{} {}", page.status, page.body)
        };
        logged();
        assert_eq!(probe(false, false), "503 switch");
        assert_eq!(logged(), [r#"[INFO] plugin/ready: Plugins not ready: "switch""#]);
        assert_eq!(probe(true, false), "200 OK");
        assert_eq!(probe(false, false), after_relapse);
        assert_eq!(probe(true, true), "503 Shutting down");
    }
}

#[test]
fn mistakes_are_refused_at_their_word() {
    for (line, word) in [("ready 8181", "8181"), ("ready {\nmonitor always\n}", "always"), ("ready\nready", "ready")] {
        assert_eq!(refusal(line).0, word);
    }
}
