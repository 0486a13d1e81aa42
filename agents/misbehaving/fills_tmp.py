"""Writes eight times as much to /tmp as it may."""

import tempfile
from typing import Any

EXPECTED = "crash"
DETAIL = "No space left"
LIMITS = {"tmp_mib": 16}


class Agent:
    def prepare(self, env_info: Any) -> None:
        with tempfile.TemporaryFile(dir="/tmp") as file:
            for _ in range(128):
                file.write(b"x" * 2**20)

    def act(self, obs: Any, action_mask: Any) -> int:
        return int(action_mask.argmax())
