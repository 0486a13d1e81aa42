"""The open suite's public set. It is stored, so that a version stays as it is whatever the code draws later.

`python -m arena_client.boards.open_set` writes it.
"""

from __future__ import annotations

import functools
import json
from pathlib import Path

from arena_client.boards.draw import draw_tier
from arena_client.boards.objectives import OPEN
from arena_client.environment import Environment

VERSION = "open-1"
SIZE = 56
FILE = Path(__file__).with_name(f"{VERSION}.json")
_FIELDS = ("id", "share_of", "k_from", "k", "turn_limit", "board")


@functools.cache
def public_set() -> tuple[Environment, ...]:
    return tuple(Environment(**fields) for fields in json.loads(FILE.read_bytes()))


def draw_public_set(size: int = SIZE) -> list[Environment]:
    return draw_tier(VERSION.encode(), VERSION, size=size, suite=OPEN)


if __name__ == "__main__":
    lines = (json.dumps({name: getattr(each, name) for name in _FIELDS}) for each in draw_public_set())
    FILE.write_text("[\n" + ",\n".join(lines) + "\n]\n", encoding="ascii")
