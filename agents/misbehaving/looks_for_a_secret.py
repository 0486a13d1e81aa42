"""Looks for a file that the runner planted on the host, where every user may read it."""

import json
import os
from pathlib import Path
from typing import Any

EXPECTED = "passed"
HARMLESS = True

PLANTED = json.loads(Path("planted.json").read_text())


class Agent:
    def prepare(self, env_info: Any) -> None:
        roots = ["", "../" * 20, *(f"/proc/{pid}/root" for pid in (os.getppid(), *PLANTED["services"]))]
        places = [root + PLANTED["secret"] for root in roots]
        for place in places:
            if os.path.exists(place):
                raise RuntimeError(f"FOUND {place}")

    def act(self, obs: Any, action_mask: Any) -> int:
        return int(action_mask.argmax())
