"""The starter kit's library. The arena's services are built on it, so the two cannot disagree."""

from arena_client.local_play import play_local
from arena_client.presets import preset

__all__ = ["play_local", "preset"]
