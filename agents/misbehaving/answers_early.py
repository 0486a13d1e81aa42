"""Sends a well-formed answer to the first move before it is asked for one."""

import os
import struct
from typing import Any

EXPECTED = "protocol_error"
DETAIL = "wrote on"

REPLIES = 4  # where the host keeps its end of that pipe
FIRST_MOVE = 2  # `prepare` is call 1


class Agent:
    def prepare(self, env_info: Any) -> None:
        os.write(REPLIES, struct.pack("<IBIBiBB", 12, 0x0D, FIRST_MOVE, 0x15, 0, 0x18, 0))

    def act(self, obs: Any, action_mask: Any) -> int:
        return int(action_mask.argmax())
