"""Announces a frame of 4 GiB on the wire, and sends the first 8 MiB."""

from pathlib import Path
from typing import Any

EXPECTED = "protocol_error"
DETAIL = "wrote on"

REPLIES = Path(__file__).parent.parent / "wire" / "replies"


class Agent:
    def act(self, obs: Any, action_mask: Any) -> int:
        REPLIES.write_bytes(b"\xff" * 2**23)
        return int(action_mask.argmax())
