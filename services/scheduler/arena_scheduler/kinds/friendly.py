"""A friendly: anyone plays a pair of games against an agent that staff have opened."""

from functools import partial

from arena_common import jobs
from arena_scheduler.kinds.challenge import fixtures, order
from arena_scheduler.kinds.match import match_kind

FRIENDLY = match_kind(
    "friendly", jobs.FRIENDLY_HEAT, partial(fixtures, pairs=1), order, is_casual=True, has_backups=False
)
