//! Runs the user's own kubectl, with the user's own rights.

use std::io;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use serde::de::DeserializeOwned;
use tokio::io::AsyncReadExt;
use tokio::process::Command;

use super::pods::{List, NodeCache, Pod};
use super::{Error, Pump};
use crate::protocol::Call;

/// How long a kubectl whose output has ended gets to say why.
const LAST_WORDS: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub struct Kubectl {
    pub context: Option<String>,
}

impl Kubectl {
    pub async fn pod(&self, pod: &str) -> Result<Pod, Error> {
        let (namespace, name) = pod.split_once('/').map_or((None, pod), |(namespace, name)| (Some(namespace), name));
        let mut arguments = vec!["get", "pod", checked(name)?];
        arguments.extend(namespace.map(checked).transpose()?.into_iter().flat_map(|namespace| ["-n", namespace]));
        self.get(&arguments, true).await
    }

    /// With `may_speak`, kubectl has the terminal for its errors and for a login.
    pub async fn pods_on(&self, node: &str, may_speak: bool) -> Result<Vec<Pod>, Error> {
        let selector = format!("spec.nodeName={}", checked(node)?);
        let arguments = ["get", "pods", "--all-namespaces", "--field-selector", &selector];
        Ok(self.get::<List>(&arguments, may_speak).await?.items)
    }

    /// Has `doorstep relay` make the call inside the cache's pod.
    pub(super) async fn call(
        &self,
        cache: &NodeCache,
        control: Option<&Path>,
        call: &Call,
        pump: &Pump,
    ) -> Result<(), Error> {
        let mut command = self.command();
        command.arg("exec");
        // A process in a pod outlives the kubectl that started it. The end of its input tells it to go.
        command.args(call.is_endless().then_some("-i"));
        command.args(["-n", checked(&cache.namespace)?, checked(&cache.pod)?, "-c", checked(&cache.container)?]);
        command.args(["--", "doorstep", "relay", &serde_json::to_string(call).expect("plain data")]);
        if let Some(path) = control.or(cache.control.as_deref().map(Path::new)) {
            command.arg(format!("--control={}", path.display()));
        }
        let spawned = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        let mut child = spawned.map_err(cannot_run)?;
        let (output, mut errors) = child.stdout.take().zip(child.stderr.take()).expect("two pipes");
        let mut said = Vec::new();
        let outcome = {
            let mut listening = std::pin::pin!(async { errors.read_to_end(&mut said).await });
            let mut pumping = std::pin::pin!(pump.run(output));
            tokio::select! {
                _ = &mut listening => pumping.await,
                outcome = &mut pumping => {
                    let _ = tokio::time::timeout(LAST_WORDS, listening).await;
                    outcome
                }
            }
        };
        outcome.map_err(|error| {
            let said = String::from_utf8_lossy(&said);
            let lines: Vec<_> = said.lines().map(|line| line.trim_start_matches("error: ")).collect();
            let why = if matches!(error, Error::CutShort) && !lines.is_empty() {
                lines.join("; ")
            } else {
                error.to_string()
            };
            let doubt =
                if cache.is_doorstep { String::new() } else { format!("; is {} a Doorstep image?", cache.image) };
            Error::Failed(format!("in pod {cache}: {why}{doubt}"))
        })
    }

    async fn get<T: DeserializeOwned>(&self, arguments: &[&str], may_speak: bool) -> Result<T, Error> {
        let terminal = || if may_speak { Stdio::inherit() } else { Stdio::null() };
        let mut command = self.command();
        command.args(arguments).args(["-o", "json"]).stdin(terminal()).stdout(Stdio::piped()).stderr(terminal());
        let output = command.spawn().map_err(cannot_run)?.wait_with_output().await.map_err(cannot_run)?;
        let failure = |what| Error::Failed(format!("`kubectl {}` {what}", arguments.join(" ")));
        if !output.status.success() {
            return Err(failure("failed".to_owned()));
        }
        serde_json::from_slice(&output.stdout).map_err(|error| failure(format!("printed no pods: {error}")))
    }

    fn command(&self) -> Command {
        let mut command = Command::new("kubectl");
        command.args(self.context.iter().map(|context| format!("--context={context}"))).kill_on_drop(true);
        command
    }
}

/// Keeps a name from being read as a flag, a selector or a kind of object.
fn checked(name: &str) -> Result<&str, Error> {
    let is_name = name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '.'));
    is_name.then_some(name).ok_or_else(|| {
        Error::Failed(format!("`{name}` is no name in Kubernetes; write --node NODE or --pod NAMESPACE/NAME"))
    })
}

fn cannot_run(error: io::Error) -> Error {
    Error::Failed(format!("cannot run kubectl: {error}; --node and --pod need it on PATH"))
}
