"""Prints 8 MiB that is not text, on both outputs. That costs it only time."""

import sys
from typing import Any

EXPECTED = "passed"


class Agent:
    def prepare(self, env_info: Any) -> None:
        for _ in range(1024):
            for stream in (sys.stdout, sys.stderr):
                stream.buffer.write(bytes(range(256)) * 16)

    def act(self, obs: Any, action_mask: Any) -> int:
        return int(action_mask.argmax())
