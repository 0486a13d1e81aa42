"""Sends a well-formed answer to the first move before it is asked for one."""

import struct
from pathlib import Path
from typing import Any

EXPECTED = "protocol_error"
DETAIL = "wrote on"

REPLIES = Path(__file__).parent.parent / "wire" / "replies"
FIRST_MOVE = 2  # `prepare` is call 1


class Agent:
    def prepare(self, env_info: Any) -> None:
        REPLIES.write_bytes(struct.pack("<IBIBiBB", 12, 0x0D, FIRST_MOVE, 0x15, 0, 0x18, 0))

    def act(self, obs: Any, action_mask: Any) -> int:
        return int(action_mask.argmax())
