"""Closes every file but the standard three, and stays for a minute."""

import os
import time
from typing import Any

EXPECTED = "protocol_error"
DETAIL = "closed the"


class Agent:
    def act(self, obs: Any, action_mask: Any) -> int:
        os.closerange(3, 256)
        time.sleep(60)
        return int(action_mask.argmax())
