"""The registry's code matches, marked with which of them staff still have to review."""

from collections.abc import Collection, Sequence

from arena_common.database import Connection, Pool, Row, load_queries
from arena_proto.v1 import copying_pb2 as pb
from arena_scheduler.peers import Peers

STREAM_SECONDS = 120

sql = load_queries(__file__)


async def compared_entries(database: Pool | Connection) -> pb.ComparedEntries:
    """Includes disqualified entrants' uploads, since others may have copied them."""
    return pb.ComparedEntries(submission_ids=[row["submission_id"] async for row in sql.entries(database)])


async def read_matches(database: Pool | Connection, peers: Peers, final: Row) -> pb.CopyingReport:
    entries = [row async for row in sql.entries(database)]
    disqualified = {row["submission_id"] for row in entries if row["disqualified"]}
    return await compare(
        peers, [row["submission_id"] for row in entries], disqualified, needs_looks=final["needs_looks"]
    )


async def compare(
    peers: Peers, ids: list[int], disqualified: Collection[int] = (), *, needs_looks: bool = False
) -> pb.CopyingReport:
    """A match needs review unless all its entrants are disqualified, since any of them may be the copier."""
    asked, report = pb.ComparedEntries(submission_ids=ids), pb.CopyingReport()
    async for piece in peers.similarity.GetComparison(asked, timeout=STREAM_SECONDS):
        report.progress.MergeFrom(piece.progress)
        for match in piece.matches:
            for side in entrants_of(match):
                side.disqualified = side.submission_id in disqualified
            is_graded = not all(side.disqualified for side in entrants_of(match))
            match.waiting = needs_looks and is_graded and not match.HasField("look")
            (report.uncompared if match.HasField("problem") else report.matches).append(match)
    return report


def entrants_of(match: pb.CodeMatch) -> list[pb.CodeMatch.Side]:
    return [side for side in (match.first, match.second) if side.HasField("submission_id")]


def group_matches(matches: Sequence[pb.CodeMatch]) -> list[pb.CodeMatchGroup]:
    """Groups matches that share a side, and sets each match's `group`."""
    names: dict[str, str] = {}
    joined: dict[str, set[str]] = {}
    for match in matches:
        first, second = _key(match.first), _key(match.second)
        names |= {first: match.first.name, second: match.second.name}
        if second not in joined.get(first, ()):
            members = joined.get(first, {first}) | joined.get(second, {second})
            joined |= dict.fromkeys(members, members)
    groups: list[pb.CodeMatchGroup] = []
    group_of: dict[str, pb.CodeMatchGroup] = {}
    for match in matches:
        if (first := _key(match.first)) not in group_of:
            sides = sorted(joined[first], key=lambda side: (not side.isdigit(), side.zfill(10)))
            groups.append(
                pb.CodeMatchGroup(number=len(groups) + 1, sides=sides, names=[names[side] for side in sides])
            )
            group_of |= dict.fromkeys(sides, groups[-1])
        group = group_of[first]
        match.group = group.number
        group.matches += 1
        group.waiting += match.waiting
    return groups


def _key(side: pb.CodeMatch.Side) -> str:
    return str(side.submission_id or side.name)
