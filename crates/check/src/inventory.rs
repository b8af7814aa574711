//! The Corefiles that a Kubespray inventory gives.

use std::rc::Rc;
use std::sync::Arc;

use doorstep_corefile::Diagnostic;
use doorstep_kubespray::{Corefile, Request};

use crate::files::Pod;
use crate::judge::Subject;
use crate::places::Places;
use crate::{Checker, Report, Target, Version};

impl Checker {
    /// Renders an inventory, and checks each Corefile for the image that will read it.
    pub fn inventory(&self, request: &Request) -> Report {
        let stock_faults = |corefile: &Corefile| {
            let verdict = self.judge(subject(corefile, implied(corefile), Places::Own));
            verdict.diagnostics.into_iter().filter(Diagnostic::is_error).map(|fault| fault.span).collect()
        };
        let outcome = doorstep_kubespray::render(request, &stock_faults);
        let mut report = Report::default();
        outcome.diagnostics.into_iter().for_each(|found| report.note(found));
        let Some(rendered) = outcome.rendered.map(Rc::new) else { return report };

        let programs: Vec<_> = rendered.corefiles.iter().map(|corefile| corefile.program).collect();
        for (index, corefile) in rendered.corefiles.iter().enumerate() {
            let target = self.target_among(implied(corefile), &programs);
            let mut verdict = self.judge(subject(corefile, target, Places::Inventory(rendered.clone(), index)));
            // Its twin for Doorstep has had the warnings.
            verdict.diagnostics.retain(|found| found.is_error() || !corefile.standby);
            report.add(verdict);
        }
        report.rendered = Some(rendered);
        report
    }
}

fn implied(corefile: &Corefile) -> Target {
    Target { program: corefile.program, version: corefile.image.version.as_deref().and_then(Version::of_tag) }
}

fn subject(corefile: &Corefile, target: Target, places: Places) -> Subject {
    let files = corefile.hosts.iter().map(|text| (Corefile::HOSTS_PATH.into(), text.as_str().into())).collect();
    let environment = Arc::new(Pod { files, ..Pod::default() });
    Subject { title: corefile.source.name().to_owned(), source: corefile.source.clone(), target, environment, places }
}
