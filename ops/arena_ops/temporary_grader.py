"""An envd and a sandboxd for one command, which leave nothing behind."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from arena_common.net.certificates import issue_certificates
from arena_common.settings import Settings
from arena_grading.play.grader import Grader, open_grader
from arena_ops.children import Service, running
from arena_ops.home import run_folder


@asynccontextmanager
async def temporary_grader(settings: Settings, envd_address: str | None = None) -> AsyncIterator[Grader]:
    """With `envd_address`, that envd is used, and so are the certificates in `settings.tls_dir`."""
    with run_folder() as folder:
        async with grader_in(folder, settings, envd_address) as grader:
            yield grader


@asynccontextmanager
async def grader_in(
    folder: Path, settings: Settings, envd_address: str | None = None
) -> AsyncIterator[Grader]:
    """Like `temporary_grader`, for a caller that needs to inspect the run folder."""
    addresses = {"envd": envd_address} if envd_address else {}
    settings = settings.model_copy(
        update={"run_dir": folder, "arena_id": folder.name, "addresses": addresses}
    )
    if not envd_address:
        settings = settings.model_copy(update={"tls_dir": folder / "tls"})
        issue_certificates(settings.tls_dir)
    services = [Service(name, settings, folder) for name in ("envd", "sandboxd") if name not in addresses]
    async with running(*services, restart=False), open_grader(settings) as grader:
        yield grader
