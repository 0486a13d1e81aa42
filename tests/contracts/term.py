"""The small term that a release's backup holds. Each part gives the questions that read it back.

No answer may depend on the day on which it is asked.
"""

import json

from arena_client.screen.bundle import pack
from tests.support.agents import WARNED
from tests.support.arena import eventually
from tests.support.data import stored
from tests.support.data.played_final import publish_played_final
from tests.support.data.results import finish_run, play_league

ROSTER = "Student ID,Name,Handle\n0001,Première Élève,ada\n0002,Second Student,bo\n0003,Absent Student,\n"
SHORT = {"id": "short-1", "board": ["....."] * 4, "k": 1.01, "turn_limit": 4}
SETTINGS = {
    "announcement": "Bonne chance à tous",
    "deadline": "2999-03-14 23:59 UTC",
    "letters": "A 80, B 40, F 0",
    "runs_per_week": 5,
    "sae_weight": 0.25,
    "trial_seconds": 400,
}


async def play_with_a_worker(arena, student, scratch):
    """A tier of the staff's own, a climb of the gauntlet and a friendly."""
    submission = await student.submit()
    (scratch / "metadata.json").write_text(json.dumps(SHORT))
    arena.admin_json("tiers", "add", "short", scratch / "metadata.json")
    arena.admin_json("gauntlet", "set", "short")
    climb = (await student.post(f"submissions/{submission['id']}/gauntlet"))["id"]
    assert (await student.result(climb))["status"] == "finished"

    [opened] = arena.admin_json("opponents", "open", student.handle, "--env=short")["opponents"]
    wish = {"opponent_id": opened["id"], "environment": SHORT["id"]}
    match = f"matches/{(await student.post('friendlies', json=wish))['match']['id']}"

    async def has_ended():
        state = await student.get(match)
        shown = state["shown"]
        if "start" in shown["steps"]:
            game = shown["next_id"] or shown["game"]["id"]
            await student.post(match, json={"step": "start", "game_id": game, "turns": 0})
        elif "move" in shown["steps"]:
            seen = {"game_id": shown["game"]["id"], "turns": len(shown["actions"])}
            await student.post(match, json={"step": "move", "action": shown["board"]["legal"][0], **seen})
        return state["match"]["status"] == "finished"

    await eventually(has_ended)
    return [f"rounds/{climb}", "admin gauntlet results", "opponents", match, f"{match}?game=1"]


async def finish_without_one(arena, student, scratch):
    """A run, a league round and a final, with faults, and what staff do around them."""
    first = (await student.get("submissions"))["active"]
    run = await student.start_run(first)
    await finish_run(arena, run, faults={1: "crash"})
    warned = await student.upload(pack({"agent.py": WARNED.encode(), "weights.csv": b"1,2\n"}), "second.zip")
    await arena.report_smoke_test(warned["id"])
    await arena.entrant("eve")
    league = await play_league(arena, {student.handle: 0.8}, faults={("eve", 2): "out_of_memory"})
    arena.admin_json("accounts", "disqualify", "eve", "--reason", "copied")
    arena.admin_json("submissions", "mark-read", first["id"])
    arena.admin_json("settings", "set", *(f"{name}={value}" for name, value in SETTINGS.items()))
    arena.admin_json("settings", "extend", student.handle, "2999-03-16 23:59 UTC")
    mystery = await arena.visitor.post("mysteries")
    arena.admin_json("accounts", "suspend", student.handle, "--reason", "away")
    await publish_played_final(arena, override=True)
    arena.admin_json("accounts", "approve", student.handle)
    (scratch / "class.csv").write_text(ROSTER)
    arena.admin_json("roster", "import", scratch / "class.csv")
    arena.admin_json("final", "reveal", "--yes")
    arena.admin_json("grades", "adjust", "bo", "--score=61.5", "--reason", "a regrade")
    arena.admin_json("grades", "release", "--yes", "--allow-missing=Cy", "--allow-missing=dee")
    game = await stored.last_game_id(arena)
    return [
        *("me", "submissions", f"submissions/{warned['id']}", f"rounds/{run}", "envs", "final"),
        *("leaderboard", f"leaderboard?round={league}", "leaderboard/head-to-head", f"games/{game}"),
        *(f"mysteries/{mystery['secret']}", "admin accounts list", "admin roster list", "admin grades show"),
        *("admin settings show", f"admin submissions read {warned['id']}"),
        *(f"admin audit list --action {action}" for action in ("account", "round")),
    ]
