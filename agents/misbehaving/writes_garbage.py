"""Writes a frame of the right length and the wrong content on the wire."""

import os
from typing import Any

EXPECTED = "protocol_error"
DETAIL = "wrote on"

REPLIES = 4  # where the host keeps its end of that pipe


class Agent:
    def act(self, obs: Any, action_mask: Any) -> int:
        os.write(REPLIES, b"\x0c\0\0\0" + b"\xff" * 12)
        return int(action_mask.argmax())
