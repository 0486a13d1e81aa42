"""The two refusals that the scheduler gives most."""

from arena_common.rpc import Code, Refusal


def not_now(*lines: str) -> Refusal:
    """The request is sound, but the arena's state does not allow it."""
    return Refusal(Code.FAILED_PRECONDITION, "\n".join(lines))


def invalid(why: str) -> Refusal:
    return Refusal(Code.INVALID_ARGUMENT, why)
