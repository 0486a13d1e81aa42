"""Says whether one agent is better than another. See `python compare.py --help`."""

import sys

# This file must parse on any Python, to be able to say so.
if sys.version_info < (3, 9):  # noqa: UP036
    sys.exit("The kit needs Python 3.9 or later, and this is " + sys.version.split()[0] + "; try python3.")

if __name__ == "__main__":
    import arena_client

    arena_client.prefer_standard_library()
    from arena_client.compare.command import main
    from arena_client.console import run_tool

    run_tool(main)
