"""Begins a reply on the wire, and sleeps for a minute."""

import os
import time
from typing import Any

EXPECTED = "call_timeout"
LIMITS = {"call_hard_seconds": 0.3}

REPLIES = 4  # where the host keeps its end of that pipe


class Agent:
    def act(self, obs: Any, action_mask: Any) -> int:
        os.write(REPLIES, b"\x0c\0\0\0\x0d")
        time.sleep(60)
        return int(action_mask.argmax())
