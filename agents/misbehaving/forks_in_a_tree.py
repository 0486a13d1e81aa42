"""Doubles seven times, with every process retrying and spinning for a minute."""

import contextlib
import os
import time
from typing import Any

EXPECTED = "call_timeout|crash"
DETAIL = "did not return|processes and threads"
LIMITS = {"call_hard_seconds": 0.5}


class Agent:
    def act(self, obs: Any, action_mask: Any) -> int:
        end, doublings = time.monotonic() + 60, 0
        while time.monotonic() < end:
            if doublings < 7:
                with contextlib.suppress(OSError):
                    os.fork()
                    doublings += 1
        os._exit(0)
