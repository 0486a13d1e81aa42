"""Preparing a deployment's folder, with no container started."""

import ssl
import stat
import tomllib

import pytest
import yaml
from cryptography import x509
from dotenv import dotenv_values

from arena_common.errors import ArenaError
from arena_common.net.certificates import ROLES
from arena_ops.backup.rules import settings_in_force
from arena_ops.deploy.compose import Deployment
from arena_ops.deploy.folder import PASSWORDS
from arena_ops.deploy.upkeep import merged_settings
from tests.support.arena import cli, one_line_error


def files_in(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_each_role_gets_a_folder_with_only_its_own_key(tmp_path):
    folder = tmp_path / "tls"
    assert cli("certificates", folder).stdout.startswith("Issued")
    issued = files_in(folder)
    holders = (*ROLES, "postgres")
    assert set(issued) == {
        f"{role}/{name}" for role in holders for name in ("authority.crt", f"{role}.crt", f"{role}.key")
    }
    authority = x509.load_pem_x509_certificate(issued["admin/authority.crt"])
    for role in holders:
        certificate = x509.load_pem_x509_certificate(issued[f"{role}/{role}.crt"])
        certificate.verify_directly_issued_by(authority)
        assert certificate.subject.rfc4514_string() == f"CN={role}"
        key = folder / role / f"{role}.key"
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(key.with_suffix(".crt"), key)
        assert stat.S_IMODE(key.stat().st_mode) == 0o600

    assert cli("certificates", folder).stdout.startswith("Kept")
    assert files_in(folder) == issued
    (folder / "envd" / "envd.key").unlink()
    assert "not a whole set" in one_line_error(cli("certificates", folder))


def test_preparing_again_applies_the_settings_and_keeps_the_rest(deployment):
    keys, before = files_in(deployment.tls), deployment.variables()
    with deployment.variables_file.open("a") as file:
        file.write("POSTGRES_IMAGE=postgres:16\n")
    deployment.settings_file.write_text(
        'port = 8080\nadmin_address = "127.0.0.2:9000"\n[limits]\nbudget = 9\n'
    )
    deployment.prepare()
    assert files_in(deployment.tls) == keys
    assert deployment.variables() == before | {
        "POSTGRES_IMAGE": "postgres:16",
        "SITE_PORT": "8080",
        "PRIVATE_IP": "127.0.0.2",
        "REGISTRY_PORT": "9000",
        "SCHEDULER_PORT": "9001",
        "DATABASE_PORT": "9002",
    }
    registry = dotenv_values(deployment.path / "settings" / "registry.env")
    assert (registry["ARENA_LIMITS"], registry["ARENA_PUBLIC_URL"]) == (
        '{"budget": 9}',
        "http://127.0.0.1:8080",
    )
    assert deployment.admin_address() == "127.0.0.2:9000"
    assert stat.S_IMODE(deployment.path.stat().st_mode) == 0o700


@pytest.mark.parametrize(
    ("setting", "said"),
    [
        ('database_url = "postgresql://user@host/name"', "database_url does not work under Compose"),
        ('host = "localhost"', "an IPv4 address"),
        ('admin_address = "0.0.0.0:7400"', "publish the database on every network"),
        ("port = 0", "other than 0"),
        ('admin_address = "127.0.0.1:65534"', "three ports"),
        ('github_client_secret = "it\'s"', "can't be given ARENA_GITHUB_CLIENT_SECRET"),
    ],
)
def test_a_setting_that_cannot_work_is_refused(deployment, setting, said):
    deployment.settings_file.write_text(setting)
    with pytest.raises(ArenaError, match=said):
        deployment.prepare()


def test_the_database_stays_where_it_always_was_whatever_the_images_default(deployment):
    postgres = yaml.safe_load((deployment.path / "compose.yaml").read_text())["services"]["postgres"]
    assert postgres["environment"]["PGDATA"] == "/var/lib/postgresql/data"
    assert "./postgres:/var/lib/postgresql/data" in postgres["volumes"]


def test_rules_given_to_prepare_as_variables_are_kept_for_backups_until_it_runs_without(deployment):
    deployment.settings_file.write_text("[limits]\ntrial_seconds = 600\n")
    cli("deploy", "prepare", deployment.path, ARENA_RUNS_PER_WEEK="5", ARENA_LIMITS__BUDGET="9")
    assert tomllib.loads(settings_in_force(deployment.settings_file).decode()) == {
        "runs_per_week": "5",
        "limits": {"trial_seconds": 600, "budget": "9"},
    }
    deployment.prepare()
    assert settings_in_force(deployment.settings_file) == deployment.settings_file.read_bytes()


def test_a_folder_in_other_use_is_left_alone(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    assert "no deployment" in one_line_error(cli("deploy", "prepare", tmp_path), 2)
    assert files_in(tmp_path) == {"notes.txt": b"mine"}


def test_an_added_machine_gets_only_what_its_three_services_need(deployment, tmp_path):
    deployment.keep_final(b"sealed")
    machine = Deployment(tmp_path / "added")
    with pytest.raises(ArenaError, match="--main-ip"):
        deployment.add_machine(machine, "main.example.edu")
    deployment.add_machine(machine, "127.0.0.1")
    machine.prepare()
    files = files_in(machine.path)
    assert {name for name in files if name.endswith(".key")} == {
        f"tls/{role}/{role}.key" for role in ("worker", "envd", "sandboxd")
    }
    everything = b"".join(files.values()).decode()
    assert [name for name in PASSWORDS if deployment.variables()[name] in everything] == [
        "SCHEDULER_PASSWORD"
    ]
    assert not [name for name in files if name.startswith("secret/")]
    assert machine.variables()["SCHEDULER_PORT"] == deployment.variables()["SCHEDULER_PORT"]
    assert machine.variables()["COMPOSE_PROJECT_NAME"] != deployment.variables()["COMPOSE_PROJECT_NAME"]
    with pytest.raises(ArenaError, match="not a main machine's"):
        machine.owner_url()
    with pytest.raises(ArenaError, match="exists"):
        deployment.add_machine(machine, "127.0.0.1")


def test_a_restore_takes_the_backups_rules_and_keeps_what_belongs_to_this_machine(deployment):
    deployment.settings_file.write_text('worker_name = "new"\n')
    saved = b'worker_name = "old"\ncores = [7]\nruns_per_week = 5\n'
    settings, left_out = merged_settings(saved, deployment)
    assert tomllib.loads(settings.decode()) == {"worker_name": "new", "runs_per_week": 5}
    assert left_out == ["cores"]
