"""Begins a reply on the wire, and sleeps for a minute."""

import time
from pathlib import Path
from typing import Any

EXPECTED = "call_timeout"
LIMITS = {"call_hard_seconds": 0.3}

REPLIES = Path(__file__).parent.parent / "wire" / "replies"


class Agent:
    def act(self, obs: Any, action_mask: Any) -> int:
        REPLIES.write_bytes(b"\x0c\0\0\0\x0d")
        time.sleep(60)
        return int(action_mask.argmax())
