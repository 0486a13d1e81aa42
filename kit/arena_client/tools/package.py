"""Writes submission.zip: my_agent.py, the modules that it imports and your data files. Then checks it."""

from __future__ import annotations

import argparse

from arena_client.check import KIT_FOLDER, check, screen, show_versions
from arena_client.console import ToolError
from arena_client.tools.staging import SUBMISSION


def main() -> int:
    argparse.ArgumentParser(prog="python package.py", description=__doc__).parse_args()
    show_versions()
    target = KIT_FOLDER / SUBMISSION
    unfinished = KIT_FOLDER / f".{SUBMISSION}.part"
    try:
        # Delete the old zip first, so that a failed check leaves none to upload by mistake.
        target.unlink(missing_ok=True)
        screened = screen(None)
        if not check(screened) or screened.code is None:
            print(f"There is no {SUBMISSION} until the check passes.")
            return 1
        unfinished.write_bytes(screened.code.bundle)
        unfinished.replace(target)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise ToolError(f"{target} cannot be written: {error.strerror}.") from None
    print(f"Wrote {target} ({len(screened.code.bundle):,} bytes). Upload it, or run `python submit.py`.")
    return 0
