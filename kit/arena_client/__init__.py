"""The starter kit's library. The arena's services are built on it, so the two cannot disagree."""

from arena_client.presets import preset

__all__ = ["preset"]
