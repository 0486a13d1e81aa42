"""Makes submission.zip."""

from arena_client.staging import stage

__all__ = ["stage"]
