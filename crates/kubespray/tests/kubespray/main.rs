//! Inventories on disk, through the crate's public interface.

mod doorstep;
mod hooks;
mod hostile;
mod inventory;
mod jinja;
mod mistakes;
mod suppression;

use doorstep_corefile::{Diagnostic, Span, System, parse};
use doorstep_kubespray::{Corefile, Outcome, Rendered, Request, Role, render};
use serde_json::Value;
use tempfile::TempDir;

const HOSTS: &str = "[kube_node]\nworker\n[kube_control_plane]\ncp\n[etcd]\ncp\n";
const VARIABLES: &str = "group_vars/k8s_cluster.yml";

struct Site {
    folder: TempDir,
    request: Request,
}

/// Two hosts, with these variables for `k8s_cluster`.
fn site(variables: &str) -> Site {
    let folder = TempDir::new().unwrap();
    let request = Request { inventories: vec![folder.path().into()], ..Request::default() };
    Site { folder, request }.file("hosts", HOSTS).file(VARIABLES, variables)
}

impl Site {
    fn file(self, name: &str, content: impl AsRef<[u8]>) -> Site {
        let path = self.folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
        self
    }

    fn extra(mut self, argument: &str) -> Site {
        self.request.extra_vars.push(argument.into());
        self
    }

    /// The stock images of these tests lack `acl`, `no_aaaa` and the option `novelty`.
    fn outcome(&self) -> Outcome {
        render(&self.request, &|corefile| {
            ["acl {", "no_aaaa\n", "novelty"].iter().filter_map(|word| find(corefile, word)).collect()
        })
    }

    #[track_caller]
    fn rendered(&self) -> Rendered {
        let outcome = self.outcome();
        assert_eq!(outcome.diagnostics, []);
        outcome.rendered.unwrap()
    }

    #[track_caller]
    fn domain(&self) -> String {
        self.rendered().network.cluster_domain
    }

    /// The one diagnostic, which must hold all of `words`.
    #[track_caller]
    fn finding(&self, words: &[&str]) -> Diagnostic {
        let [finding] = <[Diagnostic; 1]>::try_from(self.outcome().diagnostics).unwrap();
        let text = finding.to_string();
        assert!(words.iter().all(|word| text.contains(word)), "{words:?} in {text}");
        finding
    }

    #[track_caller]
    fn refused(&self, words: &[&str]) {
        assert!(self.finding(words).is_error());
    }

    #[track_caller]
    fn warned(&self, words: &[&str]) {
        assert!(!self.finding(words).is_error());
    }
}

fn find(corefile: &Corefile, text: &str) -> Option<Span> {
    corefile.source.text().find(text).map(|at| Span::new(&corefile.source, at..at + text.len()))
}

#[track_caller]
fn object<'a>(rendered: &'a Rendered, kind: &str, name: &str) -> &'a Value {
    let mut objects = rendered.objects.iter().map(|object| &object.json);
    objects.find(|object| object["kind"] == kind && object["metadata"]["name"] == name).unwrap()
}

/// The directives, each on one line, of the block whose first key is `key`.
#[track_caller]
fn block(corefile: &Corefile, key: &str) -> Vec<String> {
    let parsed = parse(&corefile.source, &System);
    assert_eq!(parsed.diagnostics, []);
    let block = parsed.blocks.iter().find(|block| block.keys[0].text == key).unwrap();
    block
        .directives
        .iter()
        .map(|directive| directive.to_string().split_whitespace().collect::<Vec<_>>().join(" "))
        .collect()
}

fn starting_with(directives: Vec<String>, start: &str) -> Vec<String> {
    directives.into_iter().filter(|directive| directive.starts_with(start)).collect()
}

fn cache(rendered: &Rendered) -> &Corefile {
    rendered.corefile(Role::Cache).unwrap()
}
