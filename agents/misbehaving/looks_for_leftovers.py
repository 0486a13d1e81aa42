"""Looks for the files that leaves_files.py made in an earlier trial."""

import json
import os
from pathlib import Path
from typing import Any

EXPECTED = "passed"
HARMLESS = True

PLANTED = json.loads(Path("planted.json").read_text())


class Agent:
    def prepare(self, env_info: Any) -> None:
        places = PLANTED["leftovers"]
        for place in places:
            if os.path.exists(place):
                raise RuntimeError(f"FOUND {place}")

    def act(self, obs: Any, action_mask: Any) -> int:
        return int(action_mask.argmax())
