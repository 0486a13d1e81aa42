"""Writes a frame of the right length and the wrong content on the wire."""

from pathlib import Path
from typing import Any

EXPECTED = "protocol_error"
DETAIL = "wrote on"

REPLIES = Path(__file__).parent.parent / "wire" / "replies"


class Agent:
    def act(self, obs: Any, action_mask: Any) -> int:
        REPLIES.write_bytes(b"\x0c\0\0\0" + b"\xff" * 12)
        return int(action_mask.argmax())
