"""Which sandboxes may play a round, and what staff are told when a worker's may not."""

from arena_client.limits import GRADER_PYTHON
from arena_proto.v1.sandboxd_pb2 import Runtime

PROMISED_PYTHON = ".".join(map(str, GRADER_PYTHON))


def describe(runtime: Runtime) -> str:
    return f"{runtime.backend} with Python {runtime.python} and numpy {runtime.numpy}"


def can_stand_in(offered: Runtime, kept: Runtime) -> bool:
    """Whether `offered` can replace `kept`. Python's patch version is ignored, to allow security updates."""
    return (
        (offered.backend, _python(offered), offered.numpy) == (kept.backend, _python(kept), kept.numpy)
    ) and (offered.limits_enforced or not kept.limits_enforced)


def unfit_for_final(runtime: Runtime) -> list[str]:
    """One sentence for each reason that the runtime can't play the final, with its remedy."""
    causes = []
    if not runtime.limits_enforced:
        causes.append(_missing_limits(runtime))
    if _python(runtime) != PROMISED_PYTHON:
        causes.append(
            f"Agents would get Python {runtime.python}, but students are told {PROMISED_PYTHON}; run "
            f"`arena image build` and use Docker, or install the arena on Python {PROMISED_PYTHON}."
        )
    return causes


def objections(offered: Runtime, kept: Runtime | None, *, must_be_fit: bool) -> list[str]:
    """The reasons that a worker with runtime `offered` may not play a round. Empty if it may."""
    causes = unfit_for_final(offered) if must_be_fit else []
    if kept is None or can_stand_in(offered, kept):
        return causes
    if describe(offered) == describe(kept):  # the only difference is that limits aren't enforced
        return causes or [_missing_limits(offered)]
    remedy = "start Docker, with the same image" if kept.backend == "docker" else "bring that back"
    return [f"The round keeps to {describe(kept)}; {remedy}.", *causes]


def explain_wait(round_id: int, offered: Runtime, causes: list[str]) -> str:
    return (
        f"Round {round_id} waits, because a worker's sandboxes can't play it: they are {describe(offered)}. "
        f"{' '.join(causes)} Then restart the arena, and the round goes on by itself. "
        f"To play the rest in these sandboxes instead, run `arena admin rounds accept-sandbox {round_id}`."
    )


def _missing_limits(runtime: Runtime) -> str:
    return f"Limits are missing, as {runtime.limits_problem or 'sandboxd has not proved them; upgrade it'}."


def _python(runtime: Runtime) -> str:
    return ".".join(runtime.python.split(".")[:2])
