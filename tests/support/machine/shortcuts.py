"""Work that hundreds of tests would repeat, done more cheaply in forked commands and services.

The real thing has tests of its own, and runs in every `arena_up` that is not `forked`.
"""

import asyncio
import functools
import json
import subprocess
from pathlib import Path

import sqlparse

from arena_client.boards import draw
from arena_client.play.smoke import smoke_test
from arena_client.screen.upload import screen_upload
from arena_grading.play.smoke import run as smoke
from arena_grading.uploads.screening import Verdict, screen_streamed
from arena_ops.postgres import Postgres, installed_versions
from arena_registry.similarity import child
from arena_registry.similarity.steps import run_step
from tests.support.machine import quick_sandboxes
from tests.support.session import one_process_at_a_time

SMALL_BYTES = 8 * 1024  # too little source to reach a limit on time or memory
_CREATE = Postgres._create


def split_migrations_once():
    """Every `migrate` that has work to do parses all the migrations of that schema."""
    split = functools.cache(sqlparse.split)
    sqlparse.split = lambda text: list(split(text))


def run_initdb_once():
    """For each version. Later clusters are copies, which cost a sixth as much."""

    async def create(postgres, programs):
        [version] = await installed_versions("initdb", [programs])
        with one_process_at_a_time(f"cluster-{version}") as blank:
            if blank.exists():
                copy_cluster(blank, postgres._data)
                return
        await _CREATE(postgres, programs)
        with one_process_at_a_time(blank.name):
            if not blank.exists():
                copy_cluster(postgres._data, blank)

    Postgres._create = create


def copy_cluster(source, target):
    """Unlike shutil, it keeps the files' owner."""
    subprocess.run(["/bin/cp", "-Rp", source, target], check=True)


def judge_boards_by_few_games():
    """A tier's 2,800 random games take over a second."""
    draw.TEST_GAMES, draw.MIN_WINS, draw.MAX_EARLY_ENDS = 8, 1, 0


def start_sandboxes_quickly():
    for shortcut in quick_sandboxes.SHORTCUTS:
        shortcut().start()


def smoke_test_one_board():
    """Every board starts a sandbox."""
    smoke.smoke_test = functools.partial(smoke_test, presets=[5])


async def screen_small_files_here(filename, upload, limits, spool):
    """`screen_streamed`, with no new interpreter for one small source file."""
    seen = []
    async for piece in upload:
        seen.append(piece)
        if Path(filename).suffix != ".py" or sum(map(len, seen)) > SMALL_BYTES:
            return await screen_streamed(filename, _chain(seen, upload), limits, spool)
    screened = screen_upload(filename, b"".join(seen), limits)
    spool.write(screened.code.bundle if screened.code else b"")
    spool.seek(0)
    return Verdict(screened.code and screened.code.entry, tuple(screened.findings))


async def run_small_steps_here(step, inputs):
    """`run_step`, with no new interpreter where every input is small."""
    seen = []
    async for label, data in inputs:
        seen.append((str(label), data))
        if len(data) > SMALL_BYTES:
            return await run_step(step, _chain(seen, inputs))
    outputs = await asyncio.to_thread(list, getattr(child, step.name)(iter(seen)))
    return json.loads(json.dumps(outputs))


async def _chain(seen, rest):
    for each in seen:
        yield each
    async for each in rest:
        yield each
