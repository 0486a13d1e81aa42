"""A dry run: a league round that only staff ever see. It may have hidden environments or a small budget."""

from dataclasses import replace

from arena_scheduler.kinds.base import Label, staff_only
from arena_scheduler.kinds.league import LEAGUE

DRY_RUN = replace(
    LEAGUE,
    name="dry-run",
    label=Label("league", dry_run=True),
    listed_as="dry-run",
    may_see=staff_only,
    publish_refusal="Round {id} is a dry run, so it is never published; start a real one.",
)
