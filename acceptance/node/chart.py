"""The Helm chart's pods, as `helm template` gives them."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from isolate import sh

DEPLOY = Path(__file__).resolve().parents[2] / "deploy"


@dataclass(frozen=True)
class Pod:
    container: dict[str, Any]
    files: dict[str, str]

    @property
    def capabilities(self) -> tuple[str, ...]:
        """The chart drops all others."""
        return tuple(name.lower() for name in self.container["securityContext"]["capabilities"]["add"])


def pod(template: str, values: dict[str, object]) -> Pod:
    command = ("helm", "template", "dns", DEPLOY / "helm/doorstep", "--show-only", f"templates/{template}.yaml")
    objects = {item["kind"]: item for item in yaml.safe_load_all(sh(*command, "-f", "-", stdin=json.dumps(values)))}
    workload = objects.get("DaemonSet") or objects["Deployment"]
    return Pod(workload["spec"]["template"]["spec"]["containers"][0], objects["ConfigMap"]["data"])
