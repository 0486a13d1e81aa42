"""The entry point: whatever happens, a person gets a line and an exit status, and no traceback."""

import gc
import signal
import sys

from arena_common.errors import ArenaError, UsageError


def main() -> None:
    gc.set_threshold(50_000)  # at 700, collecting takes a sixth of the time of a command's imports
    try:
        from arena_ops.runner import quiet_grpc

        quiet_grpc()
        from arena_cli.commands import app

        app(prog_name="arena")
    except ArenaError as error:
        print(error, file=sys.stderr)
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except UnicodeEncodeError as error:
        print(f"{error.object!a} is not valid text; set your terminal to UTF-8.", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
