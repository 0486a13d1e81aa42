"""Reads arena.json, the settings that an arena writes into its kit. Without that file, defaults apply."""

from __future__ import annotations

import dataclasses
import json
from pathlib import Path

from arena_client.environment import Environment
from arena_client.limits import Limits

RELEASE = "0.2.0"
STAMP_FILE = "arena.json"


@dataclasses.dataclass(frozen=True)
class Stamp:
    """`version` is the release, and after a "+" a hash of the kit's files, the limits and the ladder."""

    version: str = RELEASE
    url: str | None = None
    limits: Limits = dataclasses.field(default_factory=Limits)
    ladder: tuple[Environment, ...] = ()

    def encode(self) -> bytes:
        return json.dumps(dataclasses.asdict(self), indent=1).encode()

    @classmethod
    def decode(cls, data: bytes) -> Stamp:
        fields = json.loads(data)
        ladder = tuple(Environment(**environment) for environment in fields["ladder"])
        return cls(fields["version"], fields["url"], Limits().changed(fields["limits"]), ladder)


def _read() -> Stamp:
    path = Path(__file__).with_name(STAMP_FILE)
    try:
        return Stamp.decode(path.read_bytes())
    except FileNotFoundError:
        return Stamp()
    except (ValueError, LookupError, TypeError) as error:
        raise SystemExit(f"{path} is damaged ({error}); download the kit again.") from None


STAMP = _read()
KIT_VERSION = STAMP.version
