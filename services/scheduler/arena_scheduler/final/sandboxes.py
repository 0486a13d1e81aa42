"""The final starts only if the sandboxes enforce the limits and have the promised Python version."""

from arena_common.database import Connection, Pool
from arena_common.net.rpc import not_now
from arena_grading.play import runtimes as rules
from arena_proto.v1.sandboxd_pb2 import Runtime
from arena_scheduler.tiers import store as tiers


async def check_sandboxes(database: Pool | Connection, *, accepted: bool) -> list[str]:
    """Refuses unfit sandboxes. If staff have `accepted` them, returns their problems instead.

    This uses the runtime that a worker last reported. Each worker checks its own again before every heat.
    """
    description = await tiers.sql.runtime(database)
    if not description or "limits_enforced" not in description:  # no worker of this release has run
        return []
    runtime = Runtime(**description)
    causes = rules.unfit_for_final(runtime)
    if causes and not accepted:
        lines = [
            f"The final can't be graded fairly in these sandboxes: {rules.describe(runtime)}.",
            *causes,
            "Then restart the arena. --accept-sandbox plays the final in them as they are, and is audited.",
        ]
        raise not_now("\n".join(lines))
    return causes
