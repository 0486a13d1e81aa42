"""Agents, boards and a person's steps, for tests of live matches."""

from contextlib import asynccontextmanager

from arena_grading.play.grader import open_grader
from arena_proto.v1 import matches_pb2 as pb
from tests.support.agents import agent
from tests.support.arena import eventually

SECRET_K, AGENTS_WORDS = 0.8731, "what-the-agent-wrote"
# An agent's mood goes by the board's width, once it has made the 40 moves of its last checkpoint.
WIDTHS = {"calm": 4, "slow": 5, "dies": 6, "stalls": 7, "unfit": 8}
MOODS = f"""
self.late += self.frozen
if self.info.rows == 4 and self.late > 40:
    if self.info.cols == 5 and self.late == 41: time.sleep(1.2)
    if self.info.cols == 6: print({AGENTS_WORDS!r}, flush=True); os._exit(3)
    if self.info.cols == 7: time.sleep(30)
"""
UNFIT = f"self.late = 0\nif (info.rows, info.cols) == (4, 8): raise ValueError({AGENTS_WORDS!r})"


def board(mood, k=1.01):
    return {"id": mood, "board": ["." * WIDTHS[mood]] * 4, "k": k, "turn_limit": 4}


def moody(choice):
    return agent(
        f"{MOODS}\nlegal = mask.nonzero()[0]\nreturn int(legal[{choice} % len(legal)])", prepare=UNFIT
    )


async def until(caller, match_id, test):
    async def look():
        reply = await caller.get(f"matches/{match_id}")
        assert reply.status in (200, 503), reply.text
        assert AGENTS_WORDS not in reply.text
        return reply.status == 200 and test(reply.json) and reply.json

    return await eventually(look, pause=0.25)


async def step(person, state, name, **fields):
    shown = state["shown"]
    seen = {"game_id": shown["game"]["id"], "turns": len(shown["actions"])}
    seen = {"game_id": shown["next_id"], "turns": 0} if shown["next_id"] else seen
    return await person.post(f"matches/{state['match']['id']}", json={"step": name, **seen, **fields})


def my_turn(state):
    return {"start", "move"} & set(state["shown"]["steps"])


def finished(state):
    return state["match"]["status"] == "finished"


async def play(person, match_id, enough=finished):
    def is_due(state):
        return my_turn(state) or enough(state)

    state = await until(person, match_id, is_due)
    while not enough(state):
        legal = state["shown"]["board"]["legal"]
        reply = await (
            step(person, state, "move", action=legal[0]) if legal else step(person, state, "start")
        )
        assert reply.status == 200, reply.text
        assert AGENTS_WORDS not in reply.text
        state = reply.json if is_due(reply.json) else await until(person, match_id, is_due)
    return state


def mid_game(state):
    return "move" in state["shown"]["steps"] and len(state["shown"]["actions"]) > 1


@asynccontextmanager
async def no_core_free(arena):
    async with open_grader(arena.settings) as grader, grader.cores((await grader.runtime()).cores):
        yield


async def challenge(term, **changes):
    fields = {
        "actor": "operator",
        "playoff_id": term.playoff["match"]["id"],
        "person": "ada",
        "backups": ["bo", "cy"],
        "time_control": "3/3",
        "environments": {"names": ["calm"]},
        "tell_k": True,
    }
    return (
        await term.arena.staff.playoffs.StartChallenge(pb.StartChallengeRequest(**fields | changes))
    ).match.id
