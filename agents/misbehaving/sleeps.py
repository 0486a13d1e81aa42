"""Sleeps for a minute on a move, using no CPU time."""

import time
from typing import Any

EXPECTED = "call_timeout"
LIMITS = {"call_hard_seconds": 0.3}


class Agent:
    def act(self, obs: Any, action_mask: Any) -> int:
        time.sleep(60)
        return int(action_mask.argmax())
