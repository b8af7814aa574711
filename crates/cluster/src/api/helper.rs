//! Runs the `exec` credential helper of a kubeconfig.
//!
//! kube-client would run it three times for a connection, wait for ever, and quote its secrets when it fails.

use std::process::Stdio;
use std::time::{Duration, SystemTime};

use k8s_openapi::jiff::Timestamp;
use kube_client::config::ExecConfig;
use rustix::process::{Pid, Signal, kill_process_group};
use serde::Deserialize;
use tokio::process::Command;

use super::Error;

const PATIENCE: Duration = Duration::from_secs(30);

#[derive(Deserialize)]
struct Reply {
    status: Credential,
}

/// What a helper gives: a token, a certificate with its key in PEM, or both.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Credential {
    pub token: String,
    pub client_certificate_data: String,
    pub client_key_data: String,
    expiration_timestamp: Option<Timestamp>,
}

impl Credential {
    pub fn expiry(&self) -> Option<SystemTime> {
        self.expiration_timestamp.map(SystemTime::from)
    }
}

/// Ends a helper that is given up on, with the programs that it started.
struct Unfinished(Option<Pid>);

impl Drop for Unfinished {
    fn drop(&mut self) {
        _ = self.0.map(|group| kill_process_group(group, Signal::KILL));
    }
}

pub async fn run(helper: &ExecConfig) -> Result<Credential, Error> {
    let program = helper.command.as_deref().unwrap_or_default();
    let fault = |what: String| Error::Credentials(format!("the credential helper {program:?} {what}"));
    let child = command(program, helper).spawn().map_err(|error| fault(format!("cannot be run: {error}")))?;
    let mut unfinished = Unfinished(child.id().and_then(|id| Pid::from_raw(id.cast_signed())));
    let finished = tokio::time::timeout(PATIENCE, child.wait_with_output()).await;
    let output = finished.map_err(|_| fault(format!("did not finish within {PATIENCE:?}")))?;
    unfinished.0 = None;

    let output = output.map_err(|error| fault(format!("cannot be read: {error}")))?;
    if !output.status.success() {
        let complaint = String::from_utf8_lossy(&output.stderr);
        return Err(fault(format!("failed with {}: {:?}", output.status, complaint.trim())));
    }
    // client-go takes YAML as well as JSON. The parser's own message may quote a secret.
    let credential = serde_saphyr::from_slice(&output.stdout).ok().map(|reply: Reply| reply.status);
    credential
        .filter(|given| !given.token.is_empty() || !given.client_certificate_data.is_empty())
        .ok_or_else(|| fault("printed no ExecCredential with a token or a certificate".to_owned()))
}

fn command(program: &str, helper: &ExecConfig) -> Command {
    let mut request =
        serde_json::json!({"apiVersion": helper.api_version, "kind": "ExecCredential", "spec": {"interactive": false}});
    if let Some(cluster) = &helper.cluster {
        request["spec"]["cluster"] = serde_json::json!(cluster);
    }
    let variables = helper.env.iter().flatten().filter_map(|each| each.get("name").zip(each.get("value")));
    let mut command = Command::new(program);
    command.args(helper.args.iter().flatten()).envs(variables).env("KUBERNETES_EXEC_INFO", request.to_string());
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0);
    command
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn script(text: &str) -> ExecConfig {
        let variables = [json!({"name": "OWN", "value": "mine"})];
        serde_json::from_value(json!({"apiVersion": "v9", "command": "sh", "args": ["-c", text], "env": variables}))
            .unwrap()
    }

    #[tokio::test]
    async fn it_gets_its_variables_and_the_request() {
        let status = r#"\"token\": \"$OWN\", \"expirationTimestamp\": \"1970-01-01T01:01:00+01:00\""#;
        let reply = format!(r#"echo "$KUBERNETES_EXEC_INFO" | grep -q '"v9"' && echo "{{\"status\": {{{status}}}}}""#);
        let credential = run(&script(&reply)).await.unwrap();
        assert_eq!(credential.token, "mine");
        assert_eq!(credential.expiry(), Some(SystemTime::UNIX_EPOCH + Duration::from_secs(60)));
    }

    #[tokio::test]
    async fn a_failure_is_explained_without_the_secret() {
        for (text, cause) in [
            ("echo secret; echo log in first >&2; exit 3", "exit status: 3: \"log in first\""),
            (r#"echo '{"status": "secret"}'"#, "printed no ExecCredential"),
            (r#"echo '{"status": {}}'"#, "printed no ExecCredential"),
        ] {
            let message = run(&script(text)).await.err().unwrap().to_string();
            assert!(message.contains(cause) && !message.contains("secret"), "{message}");
        }
    }

    #[tokio::test]
    async fn one_that_hangs_is_ended_with_its_children() {
        let note = tempfile::NamedTempFile::new().unwrap();
        let helper = script(&format!("sleep 600 & echo $! > {:?}; wait", note.path()));
        let running = tokio::spawn(async move { run(&helper).await.err() });
        let read = |path: &dyn AsRef<std::path::Path>| std::fs::read_to_string(path).unwrap_or_default();
        while !read(&note).ends_with('\n') {
            tokio::time::sleep(Duration::from_millis(2)).await;
        }
        tokio::time::pause();
        assert!(running.await.unwrap().unwrap().to_string().contains("did not finish"));
        while !read(&format!("/proc/{}/cmdline", read(&note).trim())).is_empty() {
            std::thread::sleep(Duration::from_millis(2));
        }
    }
}
