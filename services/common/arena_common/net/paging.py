from collections.abc import Sequence
from typing import Any, Protocol, TypeVar

Item = TypeVar("Item")


class Asked(Protocol):
    number: int
    size: int


def paged(items: Sequence[Item], asked: Asked) -> tuple[Sequence[Item], Any]:
    """The items on a page, and the fields of the reply's `Page`."""
    number, size = max(asked.number, 1), asked.size or len(items)
    return items[(number - 1) * size : number * size], {"number": number, "size": size, "total": len(items)}
