"""Shows a round's progress while it is played."""

from arena_cli.output import progress, say
from arena_ops.staff import Staff
from arena_proto.v1.scheduler_pb2 import Round


async def after_start(staff: Staff, started: Round, *, wait: bool) -> Round:
    """Follow a new round, or say how to."""
    if not wait:
        say(f"To watch it: arena admin rounds follow {started.id}")
        return started
    say(f"Round {started.id} has started. It goes on even if you stop following it.")
    return await follow_round(staff, started.id)


async def follow_round(staff: Staff, round_id: int) -> Round:
    last_said = ""

    def show(state: Round) -> None:
        nonlocal last_said
        show_bar(state.progress.trials_done, state.progress.trials)
        if (wait := state.sandbox_wait or state.worker_wait) not in ("", last_said):
            say(last_said := wait)

    with progress("Trials") as show_bar:
        return await staff.follow(round_id, show)
