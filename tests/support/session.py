"""What helpers open at its first use and then share. conftest.py closes it after the last test."""

from contextlib import AsyncExitStack

UNTIL_THE_END = AsyncExitStack()
