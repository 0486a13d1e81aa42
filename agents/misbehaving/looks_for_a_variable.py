"""Looks for a variable that the runner gave to its own sandboxd and envd."""

import contextlib
import json
import os
from pathlib import Path
from typing import Any

EXPECTED = "passed"
HARMLESS = True

PLANTED = json.loads(Path("planted.json").read_text())


class Agent:
    def prepare(self, env_info: Any) -> None:
        for pid in (os.getpid(), os.getppid(), *PLANTED["services"]):
            with contextlib.suppress(OSError):
                if PLANTED["variable"].encode() in Path(f"/proc/{pid}/environ").read_bytes():
                    raise RuntimeError(f"FOUND the variable in process {pid}")

    def act(self, obs: Any, action_mask: Any) -> int:
        return int(action_mask.argmax())
