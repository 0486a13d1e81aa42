"""The handles that take the place of erased students'."""

import re
import secrets


def new_pseudonym() -> str:
    return f"erased-{secrets.token_hex(4)}"


def is_erased(handle: str) -> bool:
    return re.fullmatch("erased-[0-9a-f]{8}", handle, re.IGNORECASE) is not None
