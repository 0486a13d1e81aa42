"""Answers every call in time, but not all of them together."""

import time
from typing import Any

EXPECTED = "clock_exhausted"
LIMITS = {"trial_seconds": 0.3}


class Agent:
    def act(self, obs: Any, action_mask: Any) -> int:
        time.sleep(0.01)
        return int(action_mask.argmax())
