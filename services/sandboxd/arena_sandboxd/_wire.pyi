from typing import Any, final

@final
class Wire:
    """The referee's end of a sandbox's pipes. It takes over the two descriptors."""

    def __new__(cls, requests: int, replies: int, /) -> Wire: ...
    def attach_meter(self, schedstat: int, cpu_account: int, /) -> None:
        """From now on, time that others take from the agent is not charged. It takes over the descriptors."""
    @property
    def conditions(self) -> dict[str, Any]:
        """The fields of the Conditions message."""
    def exchange(self, request: bytes, timeout: float, /) -> tuple[int, float, bytes]:
        """The fields of RelayAnswer. It blocks, and keeps the time, without the GIL.

        Raises OSError for a failure of our own, which includes a time that can't be relied on.
        """
