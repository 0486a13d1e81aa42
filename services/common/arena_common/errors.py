"""The two kinds of error that a person sees. Each message is one line: the cause, then the remedy."""


class ArenaError(Exception):
    """Something cannot start or go on. Commands print the message, and no traceback."""


class UsageError(ArenaError):
    """The call itself was wrong."""
