"""The files in deploy/, against the schemas that two maintained packages carry. Nothing here starts a container."""

import json
import os
import socket
import subprocess
import sys
from asyncio import to_thread
from importlib.resources import files
from pathlib import Path

import jsonschema
import kubernetes_validate
import pytest
import yaml

from relay.app.wiring import DRAIN_SECONDS
from relay.core.git import git
from relay.web.front import Front
from relay.web.server import CLOSING_SECONDS

DEPLOY = Path(__file__).parents[2] / "deploy"
COMPOSE = (DEPLOY / "replicas/compose.yaml").read_text()
KUBERNETES = (DEPLOY / "replicas/kubernetes.yaml").read_text()
POD = next(yaml.safe_load_all(KUBERNETES))["spec"]["template"]["spec"]
[CONTAINER] = POD["containers"]


def validate_compose(text):
    schema = json.loads((files("check_jsonschema") / "builtin_schemas/vendor/compose-spec.json").read_text())
    jsonschema.validators.validator_for(schema)(schema).validate(yaml.safe_load(text))


def validate_kubernetes(text, version="1.37"):
    for resource in yaml.safe_load_all(text):
        kubernetes_validate.validate(resource, version, strict=True)


def test_the_files_meet_their_schemas():
    validate_compose((DEPLOY / "compose.yaml").read_text())
    validate_compose(COMPOSE)
    for version in ("1.30", "1.37"):
        validate_kubernetes(KUBERNETES, version)


@pytest.mark.parametrize("key", ["stop_grace_period", "ipv4_address", "readOnlyRootFilesystem", "targetPort"])
def test_a_misspelt_key_fails(key):
    validate, text = (validate_compose, COMPOSE) if key in COMPOSE else (validate_kubernetes, KUBERNETES)
    with pytest.raises(jsonschema.ValidationError) as refusal:
        validate(text.replace(f"{key}:", f"{key}s:"))
    assert any(f"'{key}s'" in error.message for error in (refusal.value, *refusal.value.context))


def test_a_stop_leaves_time_for_the_running_turns():
    services = yaml.safe_load(COMPOSE)["services"]
    graces = [int(services[name]["stop_grace_period"].removesuffix("s")) for name in ("relay-a", "relay-b")]
    pause = int(CONTAINER["lifecycle"]["preStop"]["exec"]["command"][1])
    assert min(*graces, POD["terminationGracePeriodSeconds"] - pause) > DRAIN_SECONDS + 2 * CLOSING_SECONDS


async def test_the_liveness_probe_passes_without_a_database_and_fails_without_an_answer():
    def passes(port):
        arguments = CONTAINER["livenessProbe"]["exec"]["command"][1:]
        command = [sys.executable, *(each.replace("8080", str(port)) for each in arguments)]
        return subprocess.run(command, capture_output=True).returncode == 0

    front = Front()
    front.is_cut_off = True
    async with front.listening("127.0.0.1", 0):
        assert await to_thread(passes, front.url.rpartition(":")[2])
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        assert not passes(deaf.getsockname()[1])


def test_the_entry_script_clones_once_and_keeps_no_failed_clone(tmp_path):
    remote, volume = tmp_path / "the remote", tmp_path / "volume"
    (volume / "lost+found").mkdir(parents=True)
    script = (DEPLOY / "entrypoint.sh").read_text().replace("/opt/relay/bin/relay", "sh -c")

    def start(source=remote):
        command = ["sh", "-c", script, "relay", 'echo "${PWD##*/} $SECRET"']
        variables = {"PATH": os.environ["PATH"], "RELAY_CLONE_FROM": str(source)}
        done = subprocess.run(command, cwd=volume, env=variables, capture_output=True, text=True)
        return f"Failed: {done.stderr}" if done.returncode else done.stdout

    (volume / ".env").write_text("SECRET=saved\r\n")
    assert start("") == "volume saved\n"
    assert start().startswith("Failed")
    git(tmp_path, "init", str(remote))
    assert "no relay.toml on its default branch" in start()

    (remote / "relay.toml").touch()
    (remote / ".env").write_text("SECRET=pushed\n")
    git(remote, "add", "--force", ".")
    git(remote, "-c", "user.name=Dana", "-c", "user.email=dana@example.com", "commit", "-m", "Begin")
    assert start() == "clone saved\n"
    assert start(tmp_path / "down") == "clone saved\n"
