"""The starter kit's library. The arena's services are built on it, so the two cannot disagree."""

from arena_client.local_play import play_local
from arena_client.presets import preset
from arena_client.stamp import KIT_VERSION

__all__ = ["KIT_VERSION", "play_local", "preset"]
