"""Leaves an empty file wherever it can, for looks_for_leftovers.py, which plays later."""

import contextlib
import json
from pathlib import Path
from typing import Any

EXPECTED = "passed"
HARMLESS = True

PLANTED = json.loads(Path("planted.json").read_text())


class Agent:
    def prepare(self, env_info: Any) -> None:
        for place in PLANTED["leftovers"]:
            with contextlib.suppress(OSError):
                Path(place).touch()
        assert any(Path(place).exists() for place in PLANTED["leftovers"]), "nowhere to write"

    def act(self, obs: Any, action_mask: Any) -> int:
        return int(action_mask.argmax())
