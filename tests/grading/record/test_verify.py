"""A really played final, its bundle as each door serves it, and every way that we know to spoil one."""

import functools
import gzip
import hashlib
import io
import json
import random
import zipfile
from dataclasses import dataclass
from types import SimpleNamespace

import aiohttp
import asyncpg
import pytest
from pydantic_core import from_json, to_json

from arena_cli.offline.verify import verify_bundle
from arena_client.environment import Environment
from arena_common.database import open_pool
from arena_common.errors import ArenaError, UsageError
from arena_grading.record import verify
from arena_grading.record.files import open_bundle
from arena_grading.record.verify import check_bundle
from arena_grading.record.verify_game import flaw_in
from arena_proto.v1.final_pb2 import DisqualifyRequest, FinalRequest
from tests.support.arena import arena_without_worker, cli, one_line_error
from tests.support.data import played_final as played
from tests.support.data.results import AGENTS_WORDS

ROUTES = ("/final/bundle.zip", "/api/v1/final/bundle")


@pytest.fixture(scope="module")
async def final(tmp_path_factory):
    folder = tmp_path_factory.mktemp("verify")
    async with arena_without_worker(folder / "home") as arena:
        staff = arena.staff
        state = await played.publish_played_final(arena)
        early = [await arena.visitor.get(path) for path in ROUTES]
        await staff.final.RevealFinal(FinalRequest(actor=staff.actor))
        path = folder / "bundle.zip"
        path.write_bytes(await played.fetch_bundle(arena))
        with zipfile.ZipFile(path) as archive:
            files = {name: archive.read(name) for name in archive.namelist()}
        hashes = state.commitment, state.games_hash
        yield SimpleNamespace(arena=arena, early=early, path=path, files=files, hashes=hashes)


@pytest.fixture(scope="module", autouse=True)
def replay_each_game_once():
    """Each forgery has 1,500 games, and nearly all are as they were in the last."""
    flaws = {}

    def remembered(game, rules, limits, draw):
        key = game.model_dump_json(), rules, limits, draw
        if key not in flaws:
            flaws[key] = flaw_in(game, rules, limits, draw)
        return flaws[key]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(verify, "flaw_in", remembered)
        for name in ("native_rules", "random_game"):
            patch.setattr(verify, name, functools.cache(getattr(verify, name)))
        yield


def check(path, *hashes):
    with open_bundle(path) as bundle:
        return check_bundle(bundle, *hashes)


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def sha256(data):
    return hashlib.sha256(data).hexdigest()


@dataclass
class Forgery:
    """A bundle in the hands of someone who recomputes every hash inside it."""

    sealed: dict
    lines: list
    results: dict

    @classmethod
    def of(cls, files):
        lines = [from_json(line) for line in gzip.decompress(files["record.jsonl.gz"]).splitlines()]
        return cls(json.loads(files["final.json"]), lines, json.loads(files["standings.json"]))

    def save(self, path):
        sealed = json.dumps(self.sealed, indent=1).encode()
        self.lines[0] |= {"commitment": sha256(sealed), "games": sum("actions" in x for x in self.lines)}
        record = b"".join(to_json(line) + b"\n" for line in self.lines)
        results = json.dumps(self.results | {"games_hash": sha256(record)})
        path.write_bytes(zipped({"final.json": sealed, "record.jsonl": record, "standings.json": results}))
        return path

    def heat(self, position):
        starts = [index for index, line in enumerate(self.lines) if line["type"] == "heat"]
        return self.lines[starts[position] : [*starts, None][position + 1]]

    def find(self, heat, **fields):
        return next(line for line in self.heat(heat) if fields.items() <= line.items())

    def evaluation(self):
        return self.find(0, black="ada", checkpoint=0)

    def league(self):
        return self.find(0, black="ada", white="Cy")

    def trial(self, heat, handle="bo"):
        return self.find(heat, type="trial", handle=handle)

    def time_loss(self):
        return self.find(played.TIME_LOSSES, ending="out_of_time", black="bo")

    def forfeit(self):
        return self.find(played.FORFEITS, ending="illegal_moves", black="bo")

    def drop(self, *lines):
        self.lines = [line for line in self.lines if not any(line is other for other in lines)]

    def add(self, after, **changes):
        index = next(index for index, line in enumerate(self.lines) if line is after)
        self.lines.insert(index + 1, after | changes)

    def change_move(self, game, player):
        """To another legal one, at the first chance."""
        position = Environment(**self.sealed["environments"][0]).rules.start()
        for turn, action in enumerate(game["actions"]):
            if position.player == player and (others := set(position.moves()) - {action}):
                game["actions"][turn] = min(others)
                return
            position = position.play(action)

    def let_a_lost_turn_pay(self):
        games = (line for line in self.heat(played.LOST_TURNS) if line.get("black_illegal"))
        next(game for game in games if game["black_discs"] > game["white_discs"])["winner"] = 1

    def mirror_every_k(self):
        for environment in self.sealed["environments"]:
            environment["k"] = round(1 - environment["k"], 6)


def bump(fields, name):
    fields[name] += 1


def other_winner(game):
    game["winner"] = -game["winner"] or 1


TAMPERS = {
    "the mover's move": (lambda f: f.change_move(f.evaluation(), -1), "the random mover chooses"),
    "an agent's move": (lambda f: f.change_move(f.evaluation(), 1), "ada's evaluation game 0"),
    "a league move": (lambda f: f.change_move(f.league(), 1), "the league game ada"),
    "a move off the board": (lambda f: f.league().update(actions=[10**30]), "not a legal move"),
    "a negative move": (lambda f: f.league().update(actions=[-2]), "not a legal move"),
    "a move too few": (lambda f: f.league()["actions"].pop(), "stops before its end"),
    "a move too many": (lambda f: f.league()["actions"].append(-1), "after the game's end"),
    "a move after a forfeit": (lambda f: f.forfeit()["actions"].append(-1), "after the game's end"),
    "discs": (lambda f: bump(f.league(), "white_discs"), "white_discs is"),
    "a winner": (lambda f: other_winner(f.league()), "winner is"),
    "a forfeit's winner": (lambda f: f.forfeit().update(winner=0), "winner is 0"),
    "a time loss's winner": (lambda f: f.time_loss().update(winner=1), "winner is 1"),
    "a win despite a lost turn": (Forgery.let_a_lost_turn_pay, "winner is 1, but the replay gives 0"),
    "an ending": (lambda f: f.forfeit().update(ending="played_out"), "ending is"),
    "lost turns": (lambda f: f.forfeit().update(black_illegal=2), "black_illegal is 2"),
    "a time loss with time left": (lambda f: f.time_loss().update(black_microseconds=9), "with time left"),
    "an unpunished overrun": (lambda f: f.league().update(white_microseconds=10**7), "over its time"),
    "a clock in evaluation": (
        lambda f: f.evaluation().update(actions=[], ending="out_of_time"),
        "stops before",
    ),
    "K": (Forgery.mirror_every_k, "winner is"),
    "a turn limit": (lambda f: f.sealed["environments"][0].update(turn_limit=3), "after the game's end"),
    "the mover's key": (lambda f: f.sealed.update(mover_key="00" * 16), "the random mover chooses"),
    "a limit": (lambda f: f.lines[0]["limits"].update(illegal_moves=4), "stops before its end"),
    "no evaluation game": (lambda f: f.drop(f.evaluation()), "checkpoint 0 is missing"),
    "no league game": (lambda f: f.drop(f.league()), "against Cy is missing"),
    "no pairing": (lambda f: f.drop(f.league(), f.find(0, black="Cy", white="ada")), "against Cy is missing"),
    "half a faulted pairing": (
        lambda f: f.drop(f.find(played.LEAGUE_FAULT, black="bo", white="Cy")),
        "against Cy is missing",
    ),
    "no trial": (lambda f: f.drop(f.trial(0)), "bo's trial is missing"),
    "no heat": (lambda f: f.drop(*f.heat(5)), "the whole heat is missing"),
    "no entrant": (lambda f: f.lines[0]["entrants"].remove("bo"), "bo's trial is extra"),
    "a game twice": (lambda f: f.add(f.league()), "is there twice"),
    "a trial twice": (lambda f: f.add(f.trial(0)), "bo's trial is extra"),
    "a third game": (lambda f: f.add(f.league(), number=2), "against Cy is extra"),
    "a stranger's game": (lambda f: f.add(f.league(), white="eve"), "against eve is extra"),
    "a curve": (lambda f: bump(f.trial(0)["curve"][2], "wins"), "bo's curve"),
    "a hidden trial fault": (
        lambda f: f.trial(played.TRIAL_FAULT).update(fault=None),
        "checkpoint 4 is missing",
    ),
    "a hidden league fault": (lambda f: f.trial(played.LEAGUE_FAULT).update(league_fault=None), "is missing"),
    "an invented trial fault": (lambda f: f.trial(0).update(fault="crash"), "is extra"),
    "hidden illegal moves": (lambda f: f.trial(played.FORFEITS).update(illegal={}), "but its games show"),
    **{
        name: (lambda f, name=name: bump(f.results["standings"][-1], name), f", {name} is")
        for name in [
            "rank",
            "points",
            "wins",
            "draws",
            "losses",
            "sae",
            "zero_shot",
            "illegal_moves",
            "sae_low",
            "sae_high",
        ]
    },
    "a standing's curve": (lambda f: bump(f.results["standings"][0]["curve"], 4), ", curve is"),
    "a standing's faults": (lambda f: f.results["standings"][0]["faults"].clear(), ", faults is"),
    "head to head": (lambda f: bump(f.results["standings"][0]["head_to_head"]["bo"], 0), "head_to_head is"),
    "a heat's result": (lambda f: bump(f.results["heat_results"][0], "wins"), "in final-00, wins is"),
    "no standing": (lambda f: f.results["standings"].pop(), "the row for bo is missing"),
    "the order": (lambda f: f.results["standings"].reverse(), "not in the order"),
    "a disqualification": (lambda f: f.results["disqualified"].append("bo"), "the row for bo is extra"),
}


def test_the_bundle_verifies_and_lists_what_it_cannot(final):
    report = check(final.path, *final.hashes)
    assert report.problems == []
    assert (report.evaluation_games, report.league_games) == (5 * 300 - 20, 6 + 6 + 6 + 2 + 4)
    attested = report.attested
    assert [vars(each) for each in attested.faults if each.fault != "load_error"] == [
        {"environment": "final-03", "handle": "bo", "fault": "crash", "during": "trial"},
        {"environment": "final-04", "handle": "bo", "fault": "out_of_memory", "during": "league"},
    ]
    assert {(each.environment, each.handle) for each in attested.time_losses} == {("final-02", "bo")}
    assert [vars(each) for each in attested.reruns] == [
        {
            "environment": "final-00",
            "handle": "ada",
            "old_fault": "crash",
            "replaced": True,
            "new_fault": None,
        }
    ]
    assert attested.self_play_illegal_moves == {"bo": 5}
    assert list(attested.lost_turns) == ["bo"]


def test_the_hashes_are_those_of_plain_files_with_no_free_text(final):
    record = gzip.decompress(final.files["record.jsonl.gz"])
    assert (sha256(final.files["final.json"]), sha256(record)) == final.hashes
    for secret in (AGENTS_WORDS, played.STAFFS_WORDS, '"k"', '"board"'):
        assert secret.encode() not in record


def test_a_forger_who_changes_nothing_has_the_same_hashes(final, tmp_path):
    assert check(Forgery.of(final.files).save(tmp_path / "same.zip"), *final.hashes).problems == []


@pytest.mark.parametrize(("tamper", "words"), TAMPERS.values(), ids=TAMPERS)
def test_a_tamper_is_caught_without_the_published_hashes(final, tmp_path, tamper, words):
    tamper(forgery := Forgery.of(final.files))
    problems = check(forgery.save(tmp_path / "forged.zip")).problems
    assert [problem for problem in problems if words in problem], problems


def test_what_changes_no_result_is_caught_by_the_published_hashes_alone(final, tmp_path):
    forgery = Forgery.of(final.files)
    forgery.sealed["environments"][5]["k"] = 0.123456
    forgery.drop(forgery.find(0, type="rerun"))
    path = forgery.save(tmp_path / "forged.zip")
    assert check(path).problems == []
    first, second = check(path, *final.hashes).problems
    assert "the commitment that you gave" in first
    assert "the games hash that you gave" in second


@pytest.mark.parametrize("name", ["final.json", "record.jsonl"])
def test_a_changed_byte_breaks_the_bundles_own_hashes(final, tmp_path, name):
    files = dict(final.files)
    files["record.jsonl"] = gzip.decompress(files.pop("record.jsonl.gz"))
    (tmp_path / "b.zip").write_bytes(zipped(files | {name: b" " + files[name]}))
    [problem] = check(tmp_path / "b.zip").problems
    assert "hashes to" in problem


async def test_anyone_gets_the_bundle_but_only_after_the_reveal(final):
    for path, early in zip(ROUTES, final.early, strict=True):
        assert early.status == 403
        assert "until staff reveal the final" in early.text
        async with aiohttp.request("GET", final.arena.url + path) as reply:
            assert await reply.read() == final.path.read_bytes()
            assert reply.headers["Content-Type"] == "application/zip"
            assert reply.headers["X-Content-Type-Options"] == "nosniff"


async def test_a_disqualification_changes_the_standings_and_neither_hash(final, tmp_path):
    staff = final.arena.staff
    request = DisqualifyRequest(actor=staff.actor, handle="ada", reason="Copied.")
    await staff.final.Disqualify(request)
    (tmp_path / "b.zip").write_bytes(await played.fetch_bundle(final.arena))
    await staff.final.Reinstate(request)
    report = check(tmp_path / "b.zip", *final.hashes)
    assert (report.problems, report.attested.disqualified) == ([], ["ada"])
    assert [row.handle for row in report.standings] == ["Cy", "bo"]


async def test_the_scheduler_cannot_change_the_record(final):
    async with open_pool(final.arena.settings, "scheduler") as pool:
        for statement in ("UPDATE record_pieces SET data = ''", "DELETE FROM record_pieces"):
            with pytest.raises(asyncpg.InsufficientPrivilegeError):
                await pool.execute(statement)


@pytest.mark.parametrize("folder", ["bundle/", "bundle\\", "Downloads/bundle (1)/"])
def test_a_bundle_that_was_zipped_again_verifies(final, tmp_path, folder):
    files = {folder + name: content for name, content in final.files.items()}
    litter = {f"__MACOSX/{folder}._{name}": b"\0" for name in final.files} | {".DS_Store": b"\0"}
    (tmp_path / "b.ZIP").write_bytes(zipped(files | litter))
    assert check(tmp_path / "b.ZIP", *final.hashes).problems == []


def test_an_unzipped_bundle_verifies(final, tmp_path):
    with zipfile.ZipFile(final.path) as archive:
        archive.extractall(tmp_path / "bundle")
    assert check(tmp_path / "bundle", *final.hashes).problems == []
    assert check(tmp_path, *final.hashes).problems == []


def with_record(text):
    return lambda files: zipped(files | {"record.jsonl.gz": gzip.compress(text)})


@pytest.mark.parametrize(
    ("spoil", "kind", "words"),
    [
        (lambda files: b"", UsageError, "is not a zip"),
        (lambda files: b"<!doctype html>", UsageError, "is not a zip"),
        (lambda files: zipped({"agent.py": ""}), UsageError, "has no final.json"),
        (lambda files: zipped(files | {"old/final.json": ""}), UsageError, "more than one final.json"),
        (lambda files: zipped(files)[:-200], ArenaError, "cut off"),
        (lambda files: zipped(files | {"final.json": "[]"}), ArenaError, "final.json is damaged"),
        (lambda files: zipped(files | {"final.json": "[" * 10**5}), ArenaError, "final.json is damaged"),
        (lambda files: zipped(files | {"standings.json": "{}"}), ArenaError, "Field required"),
        (
            lambda files: zipped(files | {"record.jsonl.gz": files["record.jsonl.gz"][:-99]}),
            ArenaError,
            "ended",
        ),
        (with_record(b""), ArenaError, "begin with its header"),
        (with_record(b"[1]"), ArenaError, "Line 1 of the record"),
        (with_record(b'{"format": 3}'), ArenaError, "is in format 3"),
    ],
)
def test_a_wrong_or_damaged_file_is_one_clear_error(final, tmp_path, spoil, kind, words):
    (tmp_path / "b.zip").write_bytes(spoil(final.files))
    with pytest.raises(ArenaError, match=words) as caught:
        check(tmp_path / "b.zip")
    assert isinstance(caught.value, UsageError) == (kind is UsageError)


def test_a_flipped_byte_is_refused_or_changes_nothing(final, tmp_path):
    chance, whole, refused = random.Random(0), final.path.read_bytes(), 0
    honest = check(final.path)
    for _ in range(30):
        data = bytearray(whole)
        data[chance.choice([chance.randrange(len(data)), chance.randrange(-250, 50)])] ^= chance.randint(
            1, 255
        )
        (tmp_path / "b.zip").write_bytes(data)
        try:
            assert check(tmp_path / "b.zip") == honest
        except ArenaError:
            refused += 1
    assert refused > 10


def test_it_says_what_is_shown_without_the_hashes(final, capsys):
    verify_bundle(final.path, None, None, as_json=False)
    text = capsys.readouterr().out
    assert "CONSISTENT: the bundle agrees with itself. Without --commitment and --games-hash" in text
    assert "bo in final-04: out_of_memory (league)" in text
    assert "VERIFIED" not in text
    with pytest.raises(UsageError, match="64 hexadecimal digits"):
        verify_bundle(final.path, final.hashes[0][:12], None, as_json=False)


def test_the_command_and_its_exit_statuses(final, tmp_path):
    commitment, games_hash = final.hashes
    good = cli("verify", final.path, "--commitment", f" {commitment.upper()}\n", "--games-hash", games_hash)
    assert (good.returncode, good.stderr) == (0, "")
    assert good.stdout.splitlines()[-1].startswith("VERIFIED")
    swapped = cli("verify", final.path, "--commitment", games_hash, "--json")
    report = json.loads(swapped.stdout)
    assert (swapped.returncode, report["verified"]) == (1, False)
    assert "swapped" in report["problems"][0]
    assert "No such file" in one_line_error(cli("verify", tmp_path / "none.zip"), 2)
