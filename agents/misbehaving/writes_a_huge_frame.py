"""Announces a frame of 4 GiB on the wire, and sends the first 8 MiB."""

import os
from typing import Any

EXPECTED = "protocol_error"
DETAIL = "wrote on"

REPLIES = 4  # where the host keeps its end of that pipe


class Agent:
    def act(self, obs: Any, action_mask: Any) -> int:
        os.write(REPLIES, b"\xff" * 2**23)
        return int(action_mask.argmax())
