import os
import secrets
import socket
import subprocess

import pytest

from arena_ops.deploy.compose import USER_FOR_ROOT, Deployment
from tests.deploy.compose import arena, compose_command
from tests.deploy.postgres_image import build_postgres_image
from tests.support.machine.sandboxes import require_backend


@pytest.fixture(scope="session")
def images(tmp_path_factory):
    compose_command()
    require_backend("docker")
    services, postgres = (f"arena-test-{name}:{secrets.token_hex(4)}" for name in ("services", "postgres"))
    user = f"{os.getuid()}:{os.getgid()}" if os.getuid() else f"{USER_FOR_ROOT}:{USER_FOR_ROOT}"
    try:
        build_postgres_image(postgres, tmp_path_factory.mktemp("postgres") / "root", user)
        arena("deploy", "image", "--base", "local", "--tag", services)
        yield {"SERVICES_IMAGE": services, "POSTGRES_IMAGE": postgres}
    finally:
        subprocess.run(["docker", "rmi", services, f"{services}-base", postgres], capture_output=True)


@pytest.fixture
def deployment(tmp_path, monkeypatch):
    """Preparing looks only at the group of Docker's socket, so any socket will do."""
    monkeypatch.chdir(tmp_path)
    with socket.socket(socket.AF_UNIX) as engine:
        engine.bind("docker.sock")
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/docker.sock")
    deployment = Deployment(tmp_path / "main")
    deployment.prepare()
    return deployment
