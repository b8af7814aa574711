"""Run `doorstep render` on the control node, with this run's extra variables and vault passwords."""

from __future__ import annotations

import os
import subprocess
import tempfile
from collections.abc import Iterator
from typing import Any

import yaml
from ansible import constants, context
from ansible.errors import AnsibleActionFail
from ansible.parsing.yaml.dumper import AnsibleDumper
from ansible.plugins.action import ActionBase

ARGUMENTS = {
    "program": {"type": "str", "required": True},
    "inventories": {"type": "list", "elements": "str", "required": True},
    "kubespray": {"type": "str", "required": True},
}


class ActionModule(ActionBase):
    """Returns `cache` and `coredns` as YAML text, and `downloads_file` if they run an image of Doorstep."""

    _requires_connection = False

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        result = super().run(tmp, task_vars)
        _, arguments = self.validate_argument_spec(ARGUMENTS)
        command = [arguments["program"], "render", f"--kubespray={arguments['kubespray']}"]
        command += [f"--inventory={source}" for source in arguments["inventories"]]
        command += [f"--extra-vars={text}" for text in extra_variables()]
        for part in "cache", "coredns":
            result[part] = self._render([*command, f"--only={part}"])
        if images := sorted(set(doorstep_images(result["cache"] + result["coredns"]))):
            result["downloads_file"] = write_downloads(task_vars["downloads"], images)
        return result

    def _render(self, command: list[str]) -> str:
        pipes = [pipe_of(secret.bytes) for _, secret in self._loader._vault.secrets or []]
        command = command + [f"--vault-password-file=/dev/fd/{pipe}" for pipe in pipes]
        try:
            done = subprocess.run(command, check=False, input="", capture_output=True, encoding="utf-8", pass_fds=pipes)
        except OSError as error:
            raise AnsibleActionFail(f"cannot run Doorstep: {error}. Put it on PATH, or set doorstep_program.") from None
        finally:
            for pipe in pipes:
                os.close(pipe)
        if done.returncode:
            self._display.display(done.stderr, color=constants.COLOR_ERROR, stderr=True)
            raise AnsibleActionFail("Doorstep refused the DNS configuration, as shown above. Nothing was changed.")
        if done.stderr:
            self._display.warning(done.stderr, formatted=True)
        return done.stdout


def extra_variables() -> Iterator[str]:
    for text in context.CLIARGS.get("extra_vars", ()):
        if text.startswith("@") and not os.path.isfile(os.path.expanduser(text[1:])):
            raise AnsibleActionFail(f"Doorstep has to read `-e {text}` again. Give a regular file, not a pipe.")
        if text:
            yield "@" + os.path.expanduser(text[1:]) if text.startswith("@") else text


def pipe_of(secret: bytes) -> int:
    """A password goes through no file and no command line."""
    readable, writable = os.pipe()
    with open(writable, "wb") as stream:
        stream.write(secret)
    return readable


def doorstep_images(manifests: str) -> Iterator[str]:
    for item in yaml.safe_load_all(manifests):
        if item["kind"] in ("DaemonSet", "Deployment"):
            container = item["spec"]["template"]["spec"]["containers"][0]
            if any(argument.endswith("/Corefile.doorstep") for argument in container.get("args", [])):
                yield container["image"]


def write_downloads(downloads: dict[str, Any], images: list[str]) -> str:
    """A file for include_vars: Kubespray's entries must stay unevaluated, since they differ from host to host."""
    ours = {}
    for number, image in enumerate(images):
        repository, _, tag = image.rpartition(":")
        entry = {"enabled": True, "container": True, "repo": repository, "tag": tag, "groups": ["k8s_cluster"]}
        ours[f"doorstep_{number}"] = entry
    # Ansible removes this folder when the run ends.
    with tempfile.NamedTemporaryFile("w", suffix=".yml", dir=constants.DEFAULT_LOCAL_TMP, delete=False) as file:
        yaml.dump({"downloads": {**downloads, **ours}}, file, Dumper=AnsibleDumper, sort_keys=False)
    return file.name
