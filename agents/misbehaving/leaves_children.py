"""Plays properly, and leaves a daemon and another program to run for a minute."""

import os
import signal
import subprocess
import sys
import time
from typing import Any

EXPECTED = "passed"


class Agent:
    def prepare(self, env_info: Any) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        # The runner knows a sandbox's processes by this file's name among their arguments.
        sleeper = [sys.executable, "-S", "-c", "import time; print(); time.sleep(60)", __file__]
        self.program = subprocess.Popen(sleeper, stdout=subprocess.PIPE, start_new_session=True)
        assert self.program.stdout
        assert self.program.stdout.readline(), "the other program did not start"
        if os.fork() == 0:
            os.setsid()
            if os.fork() == 0:
                time.sleep(60)
            os._exit(0)
        os.wait()  # now both are running, and the daemon is an orphan

    def act(self, obs: Any, action_mask: Any) -> int:
        return int(action_mask.argmax())
