"""Runs one service in this process. `arena up` starts each of its children through here."""

import asyncio
import gc
import importlib
import sys
from typing import NamedTuple

from arena_common.errors import ArenaError


class ServiceSpec(NamedTuple):
    module: str
    settings: tuple[str, ...]


_SITE = ("host", "port", "public_url")
_RATES = ("uploads_per_hour", "sign_ins_per_minute", "trusted_proxies")
_UPLOADS = ("uploads_only_from", "stored_mib_per_account", "spool_dir")
_STAFF = ("admin_address", "staff_address")
_GITHUB = (
    "github_client_id",
    "github_client_secret",
    "github_authorize_url",
    "github_token_url",
    "github_user_url",
)
_OIDC = ("oidc_issuer", "oidc_client_id", "oidc_client_secret", "oidc_roster_claim")

# The services that answer visitors. They spend much time in the event loop, so they run on uvloop.
SITE_SERVICES = ("gateway", "registry", "scheduler")

SERVICES = {
    "gateway": ServiceSpec("arena_gateway.service", (*_SITE, *_RATES, *_GITHUB, *_OIDC, "spool_dir")),
    "registry": ServiceSpec(
        "arena_registry.service",
        (*_SITE, *_UPLOADS, "limits", "runs_per_week", "database_url", *_STAFF),
    ),
    "scheduler": ServiceSpec(
        "arena_scheduler.service",
        ("database_url", *_STAFF, "ladder_suite", "ladder_variants", "playoff_games", "playoff_opponents"),
    ),
    "worker": ServiceSpec(
        "arena_scheduler.worker.service",
        ("database_url", "lease_seconds", "worker_name", "friendly_sandboxes", "match_idle_seconds"),
    ),
    "envd": ServiceSpec("arena_envd.service", ("secret_dir",)),
    "sandboxd": ServiceSpec(
        "arena_sandboxd.service",
        (
            "sandbox",
            "grader_image",
            "cores",
            "claim_cpus",
            "claims_dir",
            "league_memory_mib",
            "arena_id",
            "process_fallback",
            "process_python",
            "ladder_network",
            "ladder_blocked_ranges",
            "relay_address",
        ),
    ),
}


def serve_one(name: str, *, supervised: bool) -> None:
    gc.disable()  # imports make no garbage, and collections would take a sixth of their time
    import uvloop

    from arena_common.service import run_service
    from arena_ops.home import checked_settings

    settings = checked_settings()
    service = importlib.import_module(SERVICES[name].module).serve
    gc.freeze()
    gc.enable()
    run = uvloop.run if name in SITE_SERVICES else asyncio.run
    run(run_service(name, service, settings, supervised=supervised))


if __name__ == "__main__":
    # Skip importing rich: structlog wants it for terminal tracebacks, but a service logs JSON.
    sys.modules["rich"] = None  # type: ignore[assignment]
    try:
        serve_one(sys.argv[1], supervised=True)
    except ArenaError as error:
        print(error, flush=True)  # in place of READY, for the supervisor to pass on
        sys.exit(1)
