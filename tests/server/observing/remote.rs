//! `--node` and `--pod`, through a stand-in for kubectl.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::json;
use tempfile::TempDir;

use super::*;

struct Workstation(TempDir);

impl Workstation {
    fn new(pods: &[Value]) -> Workstation {
        let folder = TempDir::new().unwrap();
        symlink(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/server/observing/kubectl"), folder.path().join("kubectl"))
            .unwrap();
        symlink(env!("CARGO_BIN_EXE_doorstep"), folder.path().join("doorstep")).unwrap();
        fs::write(folder.path().join("pods"), json!({"items": pods}).to_string()).unwrap();
        fs::write(folder.path().join("pod"), pods[0].to_string()).unwrap();
        Workstation(folder)
    }

    fn run(&self, words: &str) -> Command {
        let mut command = command(words);
        command.env("PATH", format!("{}:/usr/bin:/bin", self.0.path().display())).current_dir(&self.0);
        command
    }

    fn calls(&self) -> String {
        fs::read_to_string(self.0.path().join("calls")).unwrap()
    }
}

fn pod(name: &str, client: &Client, phase: &str) -> Value {
    json!({
        "metadata": {"namespace": "shop", "name": name},
        "spec": {"nodeName": "worker-3", "containers": [{"name": "node-cache", "image": "not-really-doorstep"}]},
        "status": {"phase": phase, "podIPs": [{"ip": client.address()}]},
    })
}

fn cache(name: &str, server: &Doorstep) -> Value {
    let container = json!({"name": "node-cache", "image": "doorstep:1", "args": ["-control", server.path("control")]});
    json!({
        "metadata": {"namespace": "kube-system", "name": name},
        "spec": {"nodeName": "worker-3", "hostNetwork": true, "containers": [container]},
        "status": {"phase": "Running"},
    })
}

#[test]
fn both_caches_of_a_node_are_asked_and_clients_have_their_pods_names() {
    let upstream = Upstream::healthy();
    let servers = [(); 2].map(|()| serve(&format!("cache\n{}", upstream.forward(""))));
    let [web, cart] = servers.each_ref().map(Doorstep::client);
    let workstation = Workstation::new(&[
        pod("cart", &cart, "Running"),
        pod("web", &web, "Running"),
        pod("last-holder-of-the-address", &web, "Succeeded"),
        cache("first", &servers[0]),
        cache("second", &servers[1]),
    ]);
    let mut tail = workstation.run("tail --pod shop/cart --json").watch();
    [&web, &web, &cart].iter().for_each(|pod| drop(pod.ask(&a("www.test"))));
    assert_eq!(pick(&tail.json(), "pod name"), "shop/cart www.test.");

    let top = workstation.run("top --once --node worker-3 --context lab").json();
    assert_eq!(columns(&top["clients"], "pod queries"), ["shop/web 2", "shop/cart 1"]);
    assert_eq!(columns(&top["names"], "name queries"), ["www.test. 3"]);
    assert_eq!(columns(&workstation.run("top --once --pod cart").json()["clients"], "pod"), ["shop/cart"]);
    assert_eq!(workstation.run("cache flush www.test --node worker-3").json()["flushed"], 2);
    for call in [
        "get pod cart -n shop -o json\n",
        "exec -i -n kube-system second -c node-cache -- doorstep relay",
        "--context=lab get pods --all-namespaces --field-selector spec.nodeName=worker-3 -o json\n",
        "--context=lab exec -n kube-system first -c node-cache -- doorstep relay",
    ] {
        assert!(workstation.calls().contains(call), "{}", workstation.calls());
    }

    // Nothing stays behind in the pods, however the command ends.
    let descriptors = || servers.iter().map(Doorstep::descriptors).sum::<usize>();
    let watched = descriptors();
    drop(tail);
    eventually("the relays hang up", || descriptors() + 2 <= watched);
}

#[test]
fn a_cache_that_cannot_be_found_or_reached_is_explained() {
    let server = serve("whoami");
    let (finished, cache) = (pod("job", &server.client(), "Succeeded"), cache("first", &server));
    let without_cache = Workstation::new(&[finished]);
    assert!(without_cache.run("status --node worker-3").error().contains("no node cache runs on `worker-3`"));
    assert!(without_cache.run("tail --pod shop/job").error().contains("pod shop/job is Succeeded"));
    assert!(
        without_cache.run("status --node worker-3").env("PATH", "/nonexistent").error().contains("need it on PATH")
    );
    drop(server);
    let error = Workstation::new(&[cache]).run("status --node worker-3").error();
    assert!(error.starts_with("error: in pod kube-system/first: cannot call the server"), "{error}");
}
