"""Standings as a spreadsheet."""

from collections.abc import Iterable

from arena_client.limits import CHECKPOINT_PERCENTS
from arena_client.play.faults import FAULT_KINDS
from arena_common.spreadsheets import csv_bytes
from arena_proto.v1.scheduler_pb2 import Standing

FIELDS = (
    *("rank", "handle", "points", "wins", "draws", "losses"),
    *("sae", "sae_low", "sae_high", "zero_shot", "illegal_moves"),
)


def standings_csv(standings: Iterable[Standing]) -> bytes:
    heads = [*FIELDS, *(f"win_rate_at_{percent}" for percent in CHECKPOINT_PERCENTS), *FAULT_KINDS]
    rows = [
        [
            *(getattr(row, name) for name in FIELDS),
            *row.curve,
            *(row.faults.get(kind, 0) for kind in FAULT_KINDS),
        ]
        for row in standings
    ]
    return csv_bytes(heads, rows)
