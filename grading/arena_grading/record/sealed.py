"""The final's environments, in a file that only envd reads."""

import dataclasses
import hashlib
import json
import secrets
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from arena_client.boards.draw import SECRET_BYTES, draw_tier
from arena_client.boards.objectives import PAPER
from arena_client.environment import Environment
from arena_client.play.random_mover import KEY_BYTES
from arena_common.errors import ArenaError
from arena_common.files import write_private

FILE_NAME = "final.json"
FORMAT = 1
MISSING = (
    f"envd's {FILE_NAME} is missing, or is not the one whose hash was published; "
    "put that one back from a backup."
)


@dataclass(frozen=True)
class SealedTier:
    """`digest` is the file's SHA-256. The file holds a random salt, so the digest gives nothing away."""

    digest: str
    mover_key: bytes = dataclasses.field(repr=False)
    environments: tuple[Environment, ...] = dataclasses.field(repr=False)


def read_file(folder: Path) -> bytes | None:
    try:
        return (folder / FILE_NAME).read_bytes()
    except FileNotFoundError:
        return None


def read_sealed(folder: Path) -> SealedTier | None:
    return None if (data := read_file(folder)) is None else parse(data)


def parse(data: bytes) -> SealedTier:
    try:
        content = json.loads(data)
        mover_key = bytes.fromhex(content["mover_key"])
        environments = tuple(Environment(**fields) for fields in content["environments"])
    except (ValueError, LookupError, TypeError):
        # Suppress the cause, since it could quote a K.
        raise ArenaError(f"envd's {FILE_NAME} is damaged; put it back from a backup.") from None
    return SealedTier(hashlib.sha256(data).hexdigest(), mover_key, environments)


def seal(folder: Path, taken: Iterable[Environment], *, variants: bool, suite: str = PAPER) -> SealedTier:
    """Draws the tier, unless it is already drawn. The seed is discarded, since the file holds the result."""
    while (tier := read_sealed(folder)) is None:
        environments = draw_tier(
            secrets.token_bytes(SECRET_BYTES), "final", taken, variants=variants, suite=suite
        )
        content = {
            "format": FORMAT,
            "salt": secrets.token_hex(SECRET_BYTES),
            "mover_key": secrets.token_hex(KEY_BYTES),
            "environments": [dataclasses.asdict(environment) for environment in environments],
        }
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_private(folder / FILE_NAME, json.dumps(content, indent=1).encode())
    return tier
