"""A deployment's folder: its settings, passwords and certificates, under Compose or Kubernetes."""

import secrets
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import ClassVar
from urllib.parse import quote

from dotenv import dotenv_values

from arena_common.errors import ArenaError, UsageError
from arena_common.files import write_private
from arena_common.net.certificates import issue_role_folders
from arena_common.settings import Settings
from arena_ops.backup.rules import remember_rules
from arena_ops.home import SETTINGS_TEMPLATE, Home
from arena_ops.serve import SERVICES

ADMIN_ADDRESS = "127.0.0.1:7400"
MACHINE_ROLES = ("worker", "envd", "sandboxd")
PASSWORDS = ("OWNER_PASSWORD", "REGISTRY_PASSWORD", "SCHEDULER_PASSWORD")

_FOR_EVERY_SERVICE = ("log_level", "metrics_host", "metrics_port")
_WIRING = (
    "host",
    "port",
    "admin_address",
    "staff_address",
    "database_url",
    "secret_dir",
    "spool_dir",
    "sandbox",
    "claim_cpus",
    "claims_dir",
)


class Folder(ABC):
    runner: ClassVar[str]
    refused_settings: ClassVar[Mapping[str, str]] = {
        "database_url": "the deployment has a PostgreSQL of its own",
        "relay_address": "each envd shares a machine with its sandboxd",
    }
    # For a restore's messages.
    start_only_postgres: ClassVar[str]
    choose_postgres: ClassVar[str]

    def __init__(self, path: Path) -> None:
        self._home = Home(path)
        self.path = self._home.path
        self.settings_file = self._home.settings_file
        self.tls = self.path / "tls"
        self.variables_file = self.path / ".env"

    def variables(self) -> dict[str, str]:
        return {name: value for name, value in dotenv_values(self.variables_file).items() if value}

    def prepare(self) -> None:
        """Keeps the passwords, the certificates, the data, and whatever else the operator put in .env."""
        self._refuse_a_folder_in_other_use()
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.path.chmod(0o700)
        if not self.settings_file.exists():
            write_private(self.settings_file, SETTINGS_TEMPLATE.encode())
        settings, variables = self._checked_settings(), self.variables()
        added = "MAIN_IP" in variables
        if added:
            variables["SCHEDULER_PORT"] = str(int(variables["REGISTRY_PORT"]) + 1)
        else:
            variables = {name: secrets.token_hex(24) for name in PASSWORDS} | variables
        write_variables(self.variables_file, self._with_own_variables(variables, settings, added=added))
        if not added:
            issue_role_folders(self.tls)
        self._write_files(settings, added=added)
        remember_rules(self.settings_file)

    def postgres_bin(self) -> Path | None:
        return self._home.settings().postgres_bin

    @property
    @abstractmethod
    def start_command(self) -> str: ...

    @property
    @abstractmethod
    def postgres_log_command(self) -> str: ...

    @abstractmethod
    def reach_database(self) -> AbstractAsyncContextManager[str]:
        """Yields the database owner's URL."""

    @abstractmethod
    def reach_services(self) -> AbstractAsyncContextManager[Settings]:
        """Yields settings that reach the registry and the scheduler with the owner's certificate."""

    @abstractmethod
    def keep_final(self, content: bytes) -> None:
        """Gives the sealed file to the envd that the scheduler calls."""

    @abstractmethod
    def _with_own_variables(
        self, variables: dict[str, str], settings: Settings, *, added: bool
    ) -> dict[str, str]: ...

    @abstractmethod
    def _write_files(self, settings: Settings, *, added: bool) -> None: ...

    def _owner_url(self, address: str) -> str:
        password = self._main_variables()["OWNER_PASSWORD"]
        tls = f"sslmode=verify-ca&sslrootcert={quote(str(self.tls / 'admin' / 'authority.crt'))}"
        return f"postgresql://arena:{password}@{address}/arena?{tls}"

    def _main_variables(self) -> dict[str, str]:
        variables = self.variables()
        if "OWNER_PASSWORD" not in variables:
            raise ArenaError(
                f"{self.path} is not a main machine's deployment; "
                "give the folder that `arena deploy prepare` made there."
            )
        return variables

    def _refuse_a_folder_in_other_use(self) -> None:
        names = {path.name for path in self.path.iterdir()} if self.path.exists() else set()
        if names - {"arena.toml", "lost+found"} and "SCHEDULER_PASSWORD" not in self.variables():
            raise UsageError(f"{self.path} holds other files and is no deployment; give a new folder.")

    def _checked_settings(self) -> Settings:
        settings = self._home.settings()
        for name, reason in self.refused_settings.items():
            if getattr(settings, name):
                raise ArenaError(
                    f"The setting {name} does not work under {self.runner}: {reason}. "
                    f"Remove it from {self.settings_file} and the ARENA_ variables."
                )
        if not settings.port:
            raise ArenaError("Sign-in links must name the site's port; set port to a number other than 0.")
        return settings


def service_variables(
    settings: Settings, *, added: bool, left_out: Iterable[str] = ()
) -> dict[str, dict[str, str]]:
    """As under `arena up`, a service is told only the settings that are its own."""
    settings = settings.model_copy(update={"public_url": settings.site_url})
    wiring = {*_WIRING, *left_out}
    return {
        service: settings.as_variables({*SERVICES[service].settings, *_FOR_EVERY_SERVICE} - wiring)
        for service in (MACHINE_ROLES if added else SERVICES)
    }


def write_variables(path: Path, variables: Mapping[str, str]) -> None:
    for name, value in variables.items():
        if set(value) & set("'\\\n") or "${" in value:  # Compose versions parse these differently
            raise ArenaError(f"Compose can't be given {name}; remove any ', \\, ${{ or line break from it.")
    write_private(path, "".join(f"{name}='{value}'\n" for name, value in variables.items()).encode())
