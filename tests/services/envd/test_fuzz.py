"""Fuzzes the C that reads a sandbox's bytes, under ASan and UBSan. fuzz/referee.c describes an input."""

import os
import shutil
import struct
import subprocess
from pathlib import Path

import pytest

from arena_client.engine import BLACK
from arena_client.environment import Environment
from arena_proto.v1.wire_pb2 import Reply
from tests.support.agents import ROOT
from tests.support.machine.needs import missing
from tests.support.play.hosts import framed
from tests.support.reference import board

pytestmark = pytest.mark.long

RUNS = int(os.environ.get("FUZZ_RUNS", 50_000))
ENGINE = ROOT / "engine/arena_engine/c"
REFEREE, WIRE = ROOT / "services/envd/arena_envd/c", ROOT / "services/common/wire"
TARGET = Path(__file__).with_name("fuzz") / "referee.c"
OPTIONS = [
    *("-std=c11", "-O2", "-g", "-Wall", "-Wextra", "-Werror", f"-I{ENGINE}", f"-I{REFEREE}", f"-I{WIRE}"),
    *("-fsanitize=address,undefined", "-fno-sanitize-recover=all"),
    *("-Dread=fuzz_read", "-Dwrite=fuzz_write", "-U_FORTIFY_SOURCE"),
]
RELAYED, THROUGH_OBSTACLES, FEWER_CONSECUTIVE, GAME_CLOCK = 1, 2, 4, 8
RAW, ECHOING, HONEST, REPEATING, DETAILED = range(5)


def clang(*arguments):
    if not shutil.which("clang"):
        missing("Fuzzing needs Debian's clang and libclang-rt-dev.")
    built = subprocess.run(["clang", *OPTIONS, *arguments], capture_output=True, text=True)
    if built.returncode and "libclang_rt" in built.stderr:
        missing("Fuzzing needs Debian's libclang-rt-dev.")
    assert built.returncode == 0, built.stderr


@pytest.fixture(scope="module")
def fuzzer(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fuzzer")
    # The rules are sanitized but do not guide the search: tracing their loops would take most of the time.
    unguided = [
        ENGINE / "game.c",
        ENGINE / "rules.c",
        ENGINE / "planes.c",
        WIRE / "meter.c",
        REFEREE / "keeper.c",
    ]
    unguided += ENGINE.glob("kernels/*.c")
    rules = {source: folder / f"{source.stem}.o" for source in unguided}
    for source, compiled in rules.items():
        clang("-c", source, "-o", compiled)
    sources = [TARGET, WIRE / "wire.c", REFEREE / "referee.c", *rules.values()]
    clang("-fsanitize=fuzzer", *sources, "-o", folder / "fuzzer")
    return folder / "fuzzer"


def header(rows, cols, flags=0, turn_limit=0, illegal_moves=3, obstacles=()):
    marks = sum(1 << cell for cell in obstacles).to_bytes((rows * cols + 7) // 8, "little")
    return bytes([rows - 4, cols - 4, flags, 102, turn_limit, illegal_moves - 1]) + marks


def event(data, kind=RAW):
    return struct.pack("<BH", kind, len(data)) + data


def reply(sequence, action=-1, status=Reply.OK, detail=b""):
    return framed(Reply(sequence=sequence, action=action, status=status, detail=detail))


def honest_frames(environment):
    """Every frame of the life that the target plays, from agents that take their first legal move."""
    turns, position = [], environment.rules.start()
    while not position.is_over:
        turns.append((position.player, position.moves()[0]))
        position = position.play(turns[-1][1])
    as_white = [action for player, action in turns if player != BLACK]
    actions = [-1, -1, *(action for _, action in turns), -1, *as_white, -1, -1]
    frames = [*(reply(*numbered) for numbered in enumerate(actions)), reply(0), reply(1)]
    sequences = {BLACK: len(actions) - 1, -BLACK: 1}
    for player, action in turns:
        sequences[player] += 1
        frames.append(reply(sequences[player], action))
    return frames


def conversations():
    frames = honest_frames(Environment("small", board(4, 4), 1.01))
    start, the_rest = event(reply(0)) + event(reply(1)), bytes([REPEATING, 255]) * 5
    slips = [
        reply(0, 99),
        reply(0, status=Reply.NOT_AN_INTEGER, detail=b"act returned a str"),
        reply(0, status=Reply.RAISED, detail=b"x" * 1000),
    ]
    yield header(4, 4) + b"".join(event(frame[:3]) + event(frame[3:]) for frame in frames)
    for way in (0, RELAYED):
        yield header(4, 4, way) + b"".join(map(event, frames))
        yield header(6, 5, way | FEWER_CONSECUTIVE | GAME_CLOCK, turn_limit=4) + bytes([HONEST, 1]) * 30
        yield header(16, 16, way | THROUGH_OBSTACLES, turn_limit=6, obstacles=[0, 102, 255]) + the_rest
        yield header(4, 4, way) + start + struct.pack("<BBH", DETAILED, Reply.RAISED, 200) + the_rest
        for slip in slips:
            yield header(4, 4, way, illegal_moves=100) + start + event(slip, ECHOING) * 2 + the_rest
    yield header(16, 16) + the_rest


@pytest.fixture
def seeds(tmp_path):
    folder = tmp_path / "seeds"
    folder.mkdir()
    for number, conversation in enumerate(conversations()):
        (folder / str(number)).write_bytes(conversation)
    return folder


def test_every_seed_is_a_valid_conversation(fuzzer, seeds):
    files = list(seeds.iterdir())
    said = subprocess.check_output(
        [fuzzer, "-detect_leaks=0", *files], env=os.environ | {"FUZZ_NAME_WHOLE_LIVES": "1"}
    )
    assert said.count(b"a whole life") == len(files)


@pytest.mark.timeout(max(900, RUNS // 100))
def test_no_bytes_from_a_sandbox_or_a_relay_break_the_referee(fuzzer, seeds, tmp_path):
    corpus = Path(os.environ.get("FUZZ_CORPUS", tmp_path / "corpus"))
    corpus.mkdir(exist_ok=True)
    options = [f"-runs={RUNS}", f"-seed={os.environ.get('FUZZ_SEED', 1)}", "-max_len=5000", "-timeout=60"]
    run = subprocess.run(
        [fuzzer, *options, f"-artifact_prefix={tmp_path}/", corpus, seeds],
        capture_output=True,
        text=True,
        errors="replace",
    )
    assert run.returncode == 0, run.stderr[-6000:]
    assert f"Done {RUNS} runs" in run.stderr
    print(*run.stderr.splitlines()[-2:], sep="\n")
