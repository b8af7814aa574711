"""From inventory variables, through `COMMAND render`, to what each cache's container is given."""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from isolate import Failure, sh

HOSTS = "[kube_control_plane]\nnode1\n\n[etcd]\nnode1\n\n[kube_node]\nnode1\n"
DAEMONSETS = {"Corefile": "nodelocaldns", "Corefile-second": "nodelocaldns-second"}


@dataclass(frozen=True)
class Cache:
    arguments: list[str]
    folder: str
    files: dict[str, str]


def render(command: Sequence[str], variables: Mapping[str, object]) -> dict[str, Cache]:
    """Both caches, by the ConfigMap key that holds their Corefile."""
    with tempfile.TemporaryDirectory() as folder:
        inventory = Path(folder)
        (inventory / "inventory.ini").write_text(HOSTS)
        settings = inventory / "group_vars/k8s_cluster/k8s-cluster.yml"
        settings.parent.mkdir(parents=True)
        settings.write_text(yaml.safe_dump({"enable_nodelocaldns_secondary": True, **variables}))
        try:
            stream = yaml.safe_load_all(sh(*command, "render", "-i", inventory))
            objects = {(item["kind"], item["metadata"]["name"]): item for item in stream if item}
            data = objects["ConfigMap", "nodelocaldns"]["data"]
            return {key: _cache(objects["DaemonSet", name], data, key) for key, name in DAEMONSETS.items()}
        except (OSError, yaml.YAMLError) as error:
            raise Failure(str(error)) from None
        except (LookupError, TypeError, ValueError) as error:
            raise Failure(f"the rendered objects lack {error}") from None


def _cache(daemonset: Mapping[str, Any], data: Mapping[str, str], key: str) -> Cache:
    pod = daemonset["spec"]["template"]["spec"]
    container = pod["containers"][0]
    mounts = {mount["name"]: mount["mountPath"] for mount in container["volumeMounts"]}
    for volume in pod["volumes"]:
        paths = {item["key"]: item["path"] for item in volume.get("configMap", {}).get("items", [])}
        if key in paths:
            conf = container["args"][container["args"].index("-conf") + 1]
            return Cache(["-conf", conf], mounts[volume["name"]], {paths[each]: data[each] for each in paths})
    raise LookupError(f"a volume with {key}")
