"""Settings: a flag beats an ARENA_ variable, which beats the home's arena.toml."""

import difflib
import json
import re
import tomllib
from collections.abc import Iterable
from ipaddress import ip_network
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, IPvAnyNetwork, NonNegativeInt, PositiveInt, ValidationError
from pydantic_core import ErrorDetails
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsConfigDict, SettingsError

from arena_common.errors import ArenaError
from arena_common.files import decode_text

PREFIX = "ARENA_"

Port = Annotated[int, Field(ge=0, le=65535)]
Word = Annotated[str, Field(pattern=r"^[!-~]+$")]
Url = Annotated[str, Field(pattern=r"^https?://[^\s/?#]+(/[^\s?#]*)?$")]


def admin_addresses(address: str) -> dict[str, str]:
    """Staff are given one HOST:PORT. The registry has that port, and the scheduler the next."""
    parts = re.fullmatch(r"(?!unix:)([\w.-]+|\[[0-9a-f:.]+\]):(\d{1,5})", address, re.ASCII | re.IGNORECASE)
    if not parts or not 0 < int(parts[2]) < 65535:
        raise ValueError("not HOST:PORT")
    return {"registry": address, "scheduler": f"{parts[1]}:{int(parts[2]) + 1}"}


def _checked_admin_address(address: str) -> str:
    admin_addresses(address)
    return address


AddressPair = Annotated[str, AfterValidator(_checked_admin_address)]


class Settings(BaseSettings):
    """docs/operator/configuration.md describes each one."""

    model_config = SettingsConfigDict(
        env_prefix=PREFIX,
        env_nested_delimiter="__",
        env_ignore_empty=True,
        extra="forbid",
        frozen=True,
        hide_input_in_errors=True,
    )

    host: str = "127.0.0.1"
    port: Port = 8000
    public_url: Annotated[str, Field(pattern=r"^https?://[^\s/]+/?$")] | None = None
    admin_address: AddressPair | None = None
    staff_address: AddressPair | None = None
    database_url: Annotated[str, Field(pattern=r"^postgres(ql)?://")] | None = None
    postgres_bin: Path | None = None
    sandbox: Literal["auto", "docker", "bubblewrap", "process"] = "auto"
    grader_image: str = "othello-arena-grader:latest"
    cores: Annotated[list[NonNegativeInt], Field(min_length=1)] | None = None
    league_memory_mib: Annotated[int, Field(ge=1, le=2**31)] | None = None
    lease_seconds: Annotated[int, Field(ge=2, le=3600)] = 20
    worker_name: Annotated[str, Field(pattern=r"^[!-~]{1,100}$")] | None = None
    playoff_games: NonNegativeInt = 20
    playoff_opponents: NonNegativeInt = 6
    friendly_sandboxes: Annotated[int, Field(ge=2, le=1000)] = 4
    match_idle_seconds: Annotated[int, Field(ge=1, le=86400)] = 120
    runs_per_week: NonNegativeInt = 3
    uploads_per_hour: PositiveInt = 60
    stored_mib_per_account: PositiveInt = 500
    sign_ins_per_minute: PositiveInt = 1500
    trusted_proxies: list[IPvAnyNetwork] = [ip_network("127.0.0.0/8"), ip_network("::1")]
    github_client_id: Word | None = None
    github_client_secret: Word | None = Field(default=None, repr=False)
    github_authorize_url: Url = "https://github.com/login/oauth/authorize"
    github_token_url: Url = "https://github.com/login/oauth/access_token"
    github_user_url: Url = "https://api.github.com/user"
    oidc_issuer: Url | None = None
    oidc_client_id: Word | None = None
    oidc_client_secret: Word | None = Field(default=None, repr=False)
    oidc_roster_claim: Word | None = None
    ladder_network: bool = False
    ladder_blocked_ranges: list[IPvAnyNetwork] = []
    ladder_suite: Literal["paper", "open"] | None = None
    ladder_variants: bool = False
    limits: dict[str, Any] = {}
    metrics_host: str = "127.0.0.1"
    metrics_port: Port = 0
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    # The wiring. `arena up` fills it in; a service started by itself is given it.
    arena_id: str = "arena"
    run_dir: Path = Path("/run/arena")
    tls_dir: Path = Path("/etc/arena/tls")
    secret_dir: Path = Path("/var/lib/arena")
    spool_dir: Path = Path("/var/tmp")
    addresses: dict[str, str] = {}
    database_passwords: dict[Literal["registry", "scheduler"], str] = Field(default={}, repr=False)
    claim_cpus: PositiveInt | None = None
    claims_dir: Path = Path("/run/lock")
    relay_address: str | None = None
    process_fallback: bool = False
    process_python: Path | None = None
    uploads_only_from: list[str] | None = None

    def address(self, service: str) -> str:
        return self.addresses.get(service, f"unix:{self.run_dir / service}.sock")

    @property
    def site_url(self) -> str:
        host = "localhost" if self.host in ("0.0.0.0", "::") else self.host
        host = f"[{host}]" if ":" in host else host
        return (self.public_url or f"http://{host}:{self.port}").rstrip("/")

    def as_variables(self, names: Iterable[str]) -> dict[str, str]:
        """The environment that hands these settings, and no others, to another process."""
        values = self.model_dump(mode="json", include=set(names), exclude_none=True)
        return {
            f"{PREFIX}{name.upper()}": value if isinstance(value, str) else json.dumps(value)
            for name, value in values.items()
        }


def load_settings(file: Path | None = None, **flags: Any) -> Settings:
    """A flag that is None was not given."""
    try:
        variables = EnvSettingsSource(Settings)()
    except SettingsError as error:
        raise ArenaError(
            f"An {PREFIX} variable can't be read ({error}); write lists and tables as JSON, such as [0, 1]."
        ) from error
    given = {name: value for name, value in flags.items() if value is not None}
    layers = {str(file): _read_toml(file) if file else {}, "the environment": variables, "the flags": given}
    values: dict[str, Any] = {}
    origins: dict[str, str] = {}
    for origin, layer in layers.items():
        for name, value in layer.items():
            both_tables = isinstance(value, dict) and isinstance(values.get(name), dict)
            values[name] = values[name] | value if both_tables else value
            origins[name] = origin
    try:
        settings = Settings(**values)
    except ValidationError as error:
        raise ArenaError(_explain(error.errors()[0], origins)) from error
    for name in settings.limits:
        if file and name in Settings.model_fields:  # where a line lands that is added at the end of the file
            raise ArenaError(f"The setting {name} is not a limit; move it above [limits] in {file}.")
    return settings


def _read_toml(file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(decode_text(file.read_bytes()))
    except (tomllib.TOMLDecodeError, UnicodeError) as error:
        raise ArenaError(
            f"{file} is not valid TOML: {error}. "
            'Write one `name = value` a line, with text in "straight quotes".'
        ) from error
    except OSError as error:
        raise ArenaError(
            f"{file} can't be read: {error.strerror}. Check its path and permissions."
        ) from error


def _explain(problem: ErrorDetails, origins: dict[str, str]) -> str:
    name = str(problem["loc"][0])
    where = origins.get(name, "the environment")
    if problem["type"] == "extra_forbidden":
        close = difflib.get_close_matches(name.lower(), Settings.model_fields, n=1, cutoff=0.75)
        fix = (
            f"did you mean {close[0]}?" if close else "remove it, or if it is a limit put it under [limits]."
        )
        return f"There is no setting called {name!r} (in {where}); {fix}"
    if name == "database_url":  # it may hold a password, so it is not repeated
        return f"The setting database_url (in {where}) must look like postgresql://user:password@host/name."
    if name == "database_passwords":
        return f"The setting database_passwords (in {where}) takes text for `registry` and `scheduler` only."
    if name in ("github_client_id", "github_client_secret"):  # not repeated either, as they get swapped
        return f"The setting {name} (in {where}) must be text with no spaces; copy it from GitHub again."
    if name == "oidc_issuer":
        return f"The setting oidc_issuer (in {where}) must look like https://login.example.edu."
    if name.startswith("oidc_"):
        return f"The setting {name} (in {where}) must be text in quotes with no spaces; copy it again."
    if name.startswith("github_"):
        return f"The setting {name} (in {where}) must look like {Settings.model_fields[name].default}."
    if name in ("admin_address", "staff_address"):
        return f"The setting {name} (in {where}) must be HOST:PORT, such as 0.0.0.0:7400."
    if name == "public_url":
        return f"The setting public_url (in {where}) must look like https://arena.example.edu, with no path."
    expected = problem["msg"].removeprefix("Input ")
    return (
        f"The setting {name} (in {where}) is {problem['input']!r}, but {expected[0].lower()}{expected[1:]}."
    )
