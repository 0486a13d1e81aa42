"""Starts the reference agents' round, and scores them as if each had been one more entrant."""

from collections.abc import Sequence

from arena_client.limits import Limits
from arena_client.play.games import Tally
from arena_common.database import Connection, Pool, load_queries
from arena_common.erased import is_erased
from arena_common.net.rpc import invalid, not_now
from arena_grading.play.built_in import BUILT_IN_IDS
from arena_grading.scoring.grades import Grading
from arena_proto.v1.grades_pb2 import GradeSheet
from arena_proto.v1.registry_pb2 import SubmissionRequest
from arena_scheduler.final.store import lock_finished_round, standing_entries
from arena_scheduler.kinds.references import PREFIX, REFERENCES
from arena_scheduler.peers import Peers
from arena_scheduler.rounds import lifecycle, reruns

DEFAULT_NAMES = ("random", "template")
MAX_REFERENCES = 10

sql = load_queries(__file__)


async def start(connection: Connection, peers: Peers, actor: str, names: Sequence[str]) -> int:
    if len(names) > MAX_REFERENCES:
        raise invalid(f"Name at most {MAX_REFERENCES} reference agents.")
    references = dict([await _entrant(peers, actor, name) for name in names or DEFAULT_NAMES])
    final = await lock_finished_round(connection, "play reference agents")
    await reruns.refuse_while_open(connection, final["id"])
    entrants = await standing_entries(connection, final["id"])
    round_id = await lifecycle.start_round(
        connection,
        REFERENCES,
        actor,
        {handle: number for handle, number in entrants.items() if not is_erased(handle)} | references,
        Limits().changed(final["limits"]),
        environment_ids=await lifecycle.sql.environments_of(connection, round_id=final["id"]),
        mover_key=final["mover_key"],
        rerun_of=final["id"],
    )
    await sql.carry_over_trials(connection, round_id=round_id, final_id=final["id"])
    return round_id


async def read_scores(pool: Pool, grading: Grading) -> list[GradeSheet.Reference]:
    """Best first. Counts only games against entrants who are still in the final's standings."""
    counted, found = {standing.handle for standing in grading.standings}, []
    async for handle, sae, head_to_head in sql.latest(pool, kind=REFERENCES.name, prefix=PREFIX):
        tallies = [Tally(*each) for opponent, each in head_to_head.items() if opponent in counted]
        score = grading.formula(sae, sum(each.points for each in tallies), sum(map(sum, tallies)))
        name = handle.removeprefix(PREFIX)
        found.append(
            GradeSheet.Reference(name=name, score=float(score), letter=grading.letter(score), sae=sae)
        )
    return sorted(found, key=lambda each: -each.score)


async def _entrant(peers: Peers, actor: str, name: str) -> tuple[str, int]:
    if name.lower() in BUILT_IN_IDS:
        return PREFIX + name.lower(), BUILT_IN_IDS[name.lower()]
    if not (name.isascii() and name.isdecimal() and len(name) < 10):
        raise invalid(
            f"There is no reference agent {name[:40]!r}; "
            f"name {', '.join(BUILT_IN_IDS)}, or the id of a staff member's upload."
        )
    upload = await peers.submissions.GetSubmission(SubmissionRequest(actor=actor, id=int(name)))
    owner = await peers.viewer(upload.handle)
    if not (owner and owner.staff and upload.may_be_active):
        raise not_now(
            f"Submission {upload.id} is not a staff member's upload that has passed; name one that is."
        )
    return f"{PREFIX}upload{upload.id}", upload.id
