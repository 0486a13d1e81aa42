"""Who may call a gRPC method: which processes, and on behalf of which people."""

from collections.abc import Awaitable, Callable
from enum import StrEnum
from typing import Any, NamedTuple, TypeVar

from arena_proto.v1.registry_pb2 import Account

Handler = TypeVar("Handler", bound=Callable[..., Any])


class Role(StrEnum):
    """Each may do all that those before it may."""

    STUDENT = "student"
    ASSISTANT = "assistant"
    INSTRUCTOR = "instructor"


ASSISTANT, INSTRUCTOR = Role.ASSISTANT, Role.INSTRUCTOR


class Directory(NamedTuple):
    """How a service finds out who someone is. It is asked on every call, so a change holds at once."""

    by_handle: Callable[[str], Awaitable[Account]]
    by_token: Callable[[str], Awaitable[Account]]


def callers(*processes: str, staff: Role | None = None) -> Callable[[Handler], Handler]:
    """Name the certificates that may call a handler. With `staff`, its request's actor needs that role too.

    "admin" is `arena admin`, whether with the owner's certificate or with a staff member's own credential.
    """

    def mark(handler: Handler) -> Handler:
        vars(handler).update(callers=processes, staff=staff)
        return handler

    return mark


def for_staff(role: Role) -> Callable[[Handler], Handler]:
    """A method that staff reach from the site, the REST API and `arena admin` alike."""
    return callers("gateway", "admin", staff=role)


def why_not(account: Account, role: Role) -> str | None:
    """Why an account may not act in a staff role. None if it may."""
    if not account.staff:
        return f"Only staff may do this, and {account.handle} is not staff."
    if account.blocker:
        return f"{account.handle} is {account.status}, and so has no staff rights; ask another staff member."
    if role is INSTRUCTOR and account.role != INSTRUCTOR:
        return f"Only an instructor may do this, and {account.handle} is an assistant; ask an instructor."
    return None
