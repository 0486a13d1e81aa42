"""Asks the arena whether this kit is out of date."""

from __future__ import annotations

import os
import threading
from contextlib import suppress

from arena_client.console import ToolError
from arena_client.stamp import KIT_VERSION, Stamp


def arena_address(stamp: Stamp) -> str | None:
    return os.environ.get("ARENA_URL") or stamp.url


def update_warning(address: str | None, seconds: float) -> str:
    """Empty if the kit is current, or the arena doesn't say within `seconds`."""
    if not address:
        return ""
    from arena_client.tools.remote import current_kit_version, site_address  # slow to import

    warnings = []

    def ask() -> None:
        with suppress(ToolError):
            url = site_address(address)
            current = current_kit_version(url, seconds)
            if current and current != KIT_VERSION:
                warnings.append(
                    "Warning: this kit is out of date, so its check may differ from the arena's. "
                    f"Download {current} from {url}, and copy your own files into it."
                )

    # A socket's timeout bounds neither the look-up of a name nor an answer that trickles in.
    asking = threading.Thread(target=ask, daemon=True)
    asking.start()
    asking.join(seconds)
    return "".join(warnings)
