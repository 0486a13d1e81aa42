"""The comparison ends whatever it is given, and says what it could not do."""

import asyncio
import dataclasses
import io
import math
import sys

import pytest
import uvloop

from arena_client.limits import Limits
from arena_common.database import open_pool
from arena_common.service import in_background
from arena_grading.uploads import screening
from arena_registry.similarity import comparison, steps
from arena_registry.similarity.comparison import Comparer, longest_that_fits
from tests.support.arena import eventually
from tests.support.data import edits
from tests.support.data.copies import ORIGINAL, UNRELATED
from tests.support.machine import shortcuts

DENSE = f"x = [{'1,' * 2_000_000}]"
# The real child, but for a tokeniser that reads f-strings as plain ones.
OTHER_TOKENISER = """
import sys
from pygments.lexers.python import PythonLexer as Lexer
from arena_registry.similarity.child import main
lex = Lexer.get_tokens_unprocessed
Lexer.get_tokens_unprocessed = lambda self, text: lex(self, text.replace('f"', '"'))
main(*sys.argv[1:])
"""


@pytest.fixture
def steps_run_here(monkeypatch):
    """For a test that is not about the steps' own processes."""
    monkeypatch.setattr(shortcuts, "SMALL_BYTES", math.inf)
    monkeypatch.setattr(comparison, "run_step", shortcuts.run_small_steps_here)


async def entries(arena, *sources):
    ids = [(await arena.entrant())[1]["id"] for _ in sources]
    for number, source in zip(ids, sources, strict=True):
        await edits.replace_files(arena, number, {"agent.py": source})
    return ids


async def compare(arena, ids):
    """With a new Comparer, as after a restart. Gives the pairs, and the problems by entry."""
    async with open_pool(arena.settings, "registry") as pool:
        comparer = Comparer(pool)

        async def has_finished():
            return (await comparer.start(pool, ids)).finished

        async with in_background(comparer.keep_comparing()):
            await eventually(has_finished)
    rows = await arena.sql("SELECT submission_id, other, problem FROM registry.code_matches")
    pairs = [(first, int(other)) for first, other, _ in rows if other]
    return pairs, {first: problem for first, _, problem in rows if problem}


async def test_an_entry_that_costs_too_much_is_named_and_the_rest_are_compared(still_arena, monkeypatch):
    monkeypatch.setattr(comparison, "TOKENISE", dataclasses.replace(steps.TOKENISE, cpu_seconds=2))
    first, dense, second = ids = await entries(still_arena, ORIGINAL, DENSE, ORIGINAL)
    pairs, problems = await compare(still_arena, ids)
    assert (pairs, list(problems)) == ([(first, second)], [dense])
    assert "over 2 seconds" in problems[dense]


async def test_a_restart_keeps_what_was_tokenised(still_arena, steps_run_here, monkeypatch):
    first, second, third = await entries(still_arena, ORIGINAL, ORIGINAL, UNRELATED)
    await compare(still_arena, [first, second, third])
    monkeypatch.setattr(comparison, "TOKENISE", dataclasses.replace(steps.TOKENISE, name="broken"))
    assert await compare(still_arena, [first, second]) == ([(first, second)], {})


async def test_only_the_longest_entry_is_cut_to_fit(still_arena, steps_run_here, monkeypatch):
    monkeypatch.setattr(comparison, "MAX_TOTAL_LENGTH", 20_000)
    first, long = ids = await entries(still_arena, ORIGINAL, ORIGINAL + UNRELATED * 20)
    pairs, problems = await compare(still_arena, ids)
    assert (pairs, list(problems)) == ([(first, long)], [long])
    assert [longest_that_fits([50, 1, 9, 70], total) for total in (130, 100, 16)] == [70, 45, 5]


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ((sys.executable, "-c", "raise SystemExit(9)"), "status 9"),
        (("/no/such/program",), "could not start"),
        ((sys.executable, "-c", OTHER_TOKENISER), "pip install pygments=="),
    ],
)
async def test_a_failure_of_the_arenas_own_leaves_each_entry_to_be_looked_at(
    still_arena, monkeypatch, command, said
):
    monkeypatch.setattr(steps, "COMMAND", command)
    ids = await entries(still_arena, ORIGINAL, UNRELATED)
    _, problems = await compare(still_arena, ids)
    assert sorted(problems) == ids
    assert all(said in problem for problem in problems.values())


@pytest.mark.parametrize("run", [asyncio.run, uvloop.run])
@pytest.mark.parametrize("is_a_screen", [False, True])
async def test_a_child_that_ends_before_it_has_read_everything_is_a_failure(monkeypatch, run, is_a_screen):
    """The registry runs on uvloop, whose pipes raise if they are written to once they have closed."""
    for module in (steps, screening):
        monkeypatch.setattr(module, "COMMAND", ("sh", "-c", "exit 9"))

    async def for_ever(piece):
        while True:
            await asyncio.sleep(0.05)
            yield piece

    if is_a_screen:
        work = screening.screen_streamed("agent.py", for_ever(b"#"), Limits(), io.BytesIO())
    else:
        work = steps.run_step(steps.COMPARE, for_ever((1, b"#")))
    with pytest.raises((screening.ScreenFailed, steps.StepFailed), match="status 9"):
        await asyncio.to_thread(run, work)
