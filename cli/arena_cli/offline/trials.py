"""What the commands that play with no database share."""

import asyncio
import itertools
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import grpc

from arena_cli.output import progress, say
from arena_client import engine
from arena_client.boards import folders
from arena_client.boards.presets import PRESETS, preset
from arena_client.environment import Environment
from arena_client.limits import Limits
from arena_client.play.faults import one_line
from arena_client.screen.bundle import AgentCode
from arena_client.screen.entry import KIT_PACKAGE
from arena_client.screen.findings import REJECTED
from arena_client.screen.upload import screen_path
from arena_common.errors import ArenaError, UsageError, reraising
from arena_grading.play.errors import Interrupted
from arena_grading.play.grader import Grader
from arena_grading.play.seat import RemoteSeat
from arena_ops.arena import describe_runtime
from arena_ops.home import checked_settings
from arena_ops.temporary_grader import temporary_grader
from arena_proto.v1.sandboxd_pb2 import Runtime


@dataclass(frozen=True)
class Setup:
    """What a command plays with. `environments` are by heat number."""

    environments: Mapping[int, Environment]
    limits: Limits
    seed: int
    sandbox: str | None
    process_python: Path | None = None


def choose_environments(presets: Sequence[int], own_folders: Sequence[Path] | None) -> dict[int, Environment]:
    """By heat number. A preset's is its own number, so it gets the same games in any company."""
    with reraising(ValueError, UsageError):
        chosen = {number: preset(number) for number in presets}
    for folder in own_folders or []:
        if not folder.is_dir():
            raise UsageError(
                f"{folder} is not a folder; give --env-dir the folder that holds the metadata.json files."
            )
    with reraising(ValueError, ArenaError):
        own = folders.scan(*own_folders or [])
    if shared := {each.id for each in own} & {each.id for each in chosen.values()}:
        raise ArenaError(f"The id {min(shared)} under --env-dir is also a preset's; change it.")
    return chosen | dict(enumerate(own, start=len(PRESETS))) or dict(enumerate(PRESETS))


def choose_limits(assignments: Sequence[str], budget: int | None) -> Limits:
    changes: dict[str, object] = dict(checked_settings().limits)
    for assignment in assignments:
        name, equals, value = assignment.partition("=")
        if not equals:
            raise UsageError(f"--limit takes NAME=VALUE, such as trial_seconds=600, not {assignment!r}.")
        changes[name.strip()] = value
    if budget is not None:
        changes["budget"] = budget
    with reraising(ValueError, UsageError):
        return Limits().changed(changes)


def screened_code(agent: Path, limits: Limits) -> AgentCode:
    if not agent.exists():
        raise UsageError(f"{agent} does not exist; give the path of a .py file, a zip or a folder.")
    screened = screen_path(agent, limits)
    if screened.code is None:
        rejections = [finding for finding in screened.findings if finding.severity == REJECTED]
        lines = list(map(str, rejections))
        if any(KIT_PACKAGE in finding.message for finding in rejections):
            lines.append(
                f"Or give a folder that has, beside its agent.py, a copy of {engine.__file__} "
                f"as {KIT_PACKAGE}/engine.py."
            )
        raise ArenaError("\n".join(lines))
    for finding in screened.findings:
        say(f"{finding.severity.capitalize()}: {finding}")
    return screened.code


async def play_each(
    code_for: Callable[[int], AgentCode],
    setup: Setup,
    play: Callable[[RemoteSeat, int, Runtime], Awaitable[None]],
    *,
    done_before: int = 0,
) -> None:
    """Calls `play` with a new seat for each heat, on all cores. A heat's last call is the one that counts."""
    environments, limits, troubles = setup.environments, setup.limits, set[str]()

    async def play_heat(grader: Grader, heat: int, runtime: Runtime) -> None:
        code, earlier = code_for(heat), None
        for replays in itertools.count():
            async with grader.cores(1) as core, grader.seat(code, environments[heat], limits, core) as seat:
                seat.play_again_after(earlier)
                await play(seat, heat, runtime)
            if not seat.earns_a_new_trial(replays):
                break
            earlier = seat
            say(f"{environments[heat].id}: lost on time while its core ran slowly, so it is played again.")
        # It is the caller's own agent, so there is no embargo on what it said.
        trouble = str(seat.fault or one_line(seat.usage.first_illegal))
        if trouble and trouble not in troubles:
            troubles.add(trouble)
            say(f"{environments[heat].id}: {trouble}")

    await play_heats("Trials", setup, play_heat, done_before=done_before)


async def play_heats(
    label: str,
    setup: Setup,
    play_heat: Callable[[Grader, int, Runtime], Awaitable[None]],
    *,
    done_before: int = 0,
) -> None:
    """As many at a time as there are cores."""
    waiting = longest_first(setup.environments)
    done, total = done_before, done_before + len(waiting)

    async def use_a_core() -> None:
        nonlocal done
        while waiting:
            await play_heat(grader, waiting.pop(0), runtime)
            done += 1
            show(done, total)

    settings = checked_settings(
        sandbox=setup.sandbox, ladder_network=False, process_python=setup.process_python
    )
    async with temporary_grader(settings) as grader:
        runtime = await grader.runtime()
        say(describe_runtime(runtime))
        with progress(label) as show:
            show(done, total)
            try:
                async with asyncio.TaskGroup() as cores:
                    for _ in range(runtime.cores):
                        cores.create_task(use_a_core())
            except ExceptionGroup as errors:
                raise _explained(errors.exceptions[0]) from None


def longest_first(environments: Mapping[int, Environment]) -> list[int]:
    """The heats, in an order in which the cores end together."""

    def length(heat: int) -> tuple[int, int]:
        environment = environments[heat]
        room = environment.cells - len(environment.obstacles)
        return min(room, environment.turn_limit or room), room

    return sorted(environments, key=length, reverse=True)


def _explained(error: Exception) -> Exception:
    if isinstance(error, (grpc.aio.AioRpcError, Interrupted)):
        cause = error.details() if isinstance(error, grpc.aio.AioRpcError) else error
        return ArenaError(
            f"Scoring failed through no fault of the agent ({cause}); try again, or another --sandbox."
        )
    return error
