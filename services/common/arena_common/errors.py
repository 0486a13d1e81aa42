"""The two kinds of error that a person sees. Each message is one line: the cause, then the remedy."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager


class ArenaError(Exception):
    """Something cannot start or go on. Commands print the message, and no traceback."""


class UsageError(ArenaError):
    """The call itself was wrong."""


@contextmanager
def reraising(kind: type[Exception], into: Callable[[str], Exception]) -> Iterator[None]:
    """For an error whose message is already fit for a person."""
    try:
        yield
    except kind as error:
        raise into(str(error)) from error
