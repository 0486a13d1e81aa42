"""Sleeps for a minute before it has made an agent."""

import time
from typing import Any

EXPECTED = "call_timeout"
LIMITS = {"start_seconds": 0.3}

time.sleep(60)


class Agent:
    def act(self, obs: Any, action_mask: Any) -> int:
        return int(action_mask.argmax())
