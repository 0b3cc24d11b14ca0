"""What can be known of the container files without an engine."""

import re
import shlex
from pathlib import Path

import pytest
import yaml
from ray.scripts.scripts import start

from eqa_experiments.cli import main

ROOT = Path(__file__).parents[1]


def read(name):
    return (ROOT / name).read_text(encoding="utf-8")


DOCKERFILE = read("docker/Dockerfile")
SERVICES = yaml.safe_load(read("docker/compose.yaml"))["services"]
(JOB,) = (each["spec"] for each in yaml.safe_load_all(read("docker/rayjob.yaml")) if each["kind"] == "RayJob")
CLUSTER = JOB["rayClusterSpec"]


def test_the_token_is_required():
    for service in SERVICES.values():
        assert service["environment"]["RAY_AUTH_MODE"] == "token"
        assert service["environment"]["RAY_AUTH_TOKEN"].startswith("${RAY_AUTH_TOKEN:?")
    assert CLUSTER["authOptions"] == {"mode": "token"}
    assert "RAY_AUTH_MODE=token" in DOCKERFILE and "RAY_AUTH_TOKEN" not in DOCKERFILE


def test_no_port_is_published():
    for service in SERVICES.values():
        assert not {"ports", "network_mode"} & service.keys()
    assert not re.search("hostPort|hostNetwork|NodePort|LoadBalancer|enableIngress", read("docker/rayjob.yaml"))
    assert "EXPOSE" not in DOCKERFILE


def test_ray_does_not_reach_out():
    (home,) = re.findall(r"\bHOME=(\S+)", DOCKERFILE)
    assert f"echo '{{}}' > {home}/ray_bootstrap_config.yaml" in DOCKERFILE
    assert "RAY_USAGE_STATS_ENABLED=0" in DOCKERFILE


def test_versions_are_the_projects():
    assert re.findall(r"FROM python:([\d.]+)", DOCKERFILE) == [read(".python-version").strip()]
    assert f"ray=={CLUSTER['rayVersion']}" in read("constraints.txt").splitlines()


@pytest.mark.parametrize("name", ["docker/compose.yaml", "docker/rayjob.yaml", "docs/docker.md"])
def test_eqa_has_the_flags(name, capsys):
    uses = re.findall(r"\beqa (train|eval|dataset \w+) ([^`\n]*)", read(name).replace("\\\n", ""))
    assert uses
    for command, arguments in uses:
        with pytest.raises(SystemExit, match="0"):
            main([*command.split(), "--help"])
        assert set(re.findall(r"--[\w-]+", arguments)) <= set(re.findall(r"--[\w-]+", capsys.readouterr().out))


def test_ray_start_has_the_flags():
    for line in (SERVICES["head"]["command"][-1].partition("&&")[0], SERVICES["worker"]["command"]):
        start.make_context("start", shlex.split(line)[2:])  # This parses them, and starts nothing.
