"""Spins for a minute on a move."""

import time
from typing import Any

EXPECTED = "call_timeout"
LIMITS = {"call_hard_seconds": 0.3}


class Agent:
    def act(self, obs: Any, action_mask: Any) -> int:
        end = time.monotonic() + 60
        while time.monotonic() < end:
            pass
        return int(action_mask.argmax())
