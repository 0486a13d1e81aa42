"""One JSON object a line on stderr, from structlog and from libraries alike, and rotating where it lands."""

import asyncio
import logging
import os
import shutil
from contextlib import suppress
from pathlib import Path

import structlog
from structlog.typing import Processor

MAX_BYTES = 20 * 1024 * 1024
OLD_LOGS = 4
CHECK_SECONDS = 5

log = structlog.get_logger()


def configure_logging(service: str, level: str) -> None:
    structlog.contextvars.bind_contextvars(service=service)
    common: list[Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso", utc=True),
        structlog.processors.format_exc_info,
    ]
    formatter = structlog.stdlib.ProcessorFormatter
    structlog.configure(
        processors=[*common, formatter.wrap_for_formatter], logger_factory=structlog.stdlib.LoggerFactory()
    )
    handler = logging.StreamHandler()
    handler.setFormatter(
        formatter(
            foreign_pre_chain=common,
            processors=[formatter.remove_processors_meta, structlog.processors.JSONRenderer()],
        )
    )
    logging.basicConfig(handlers=[handler], level=level.upper(), force=True)


async def keep_rotating(file: Path, max_bytes: int = MAX_BYTES) -> None:
    while True:
        with suppress(OSError):  # on a full disk the log stays as it is, until there is room for the copy
            await asyncio.to_thread(_rotate_if_full, file, max_bytes)
        await asyncio.sleep(CHECK_SECONDS)


def _rotate_if_full(file: Path, max_bytes: int) -> None:
    """Copied and then emptied, since its writer keeps it open. It appends, so it goes on at the start."""
    if file.stat().st_size < max_bytes:
        return
    copy, *older = (file.with_name(f"{file.name}.{number}") for number in range(OLD_LOGS + 1))
    try:
        with file.open("rb") as source, copy.open("wb") as target:
            shutil.copyfileobj(source, target)
            target.flush()
            os.truncate(file, 0)
        for newer, old in reversed(list(zip([copy, *older], older, strict=False))):
            with suppress(FileNotFoundError):
                newer.replace(old)
    finally:
        copy.unlink(missing_ok=True)
