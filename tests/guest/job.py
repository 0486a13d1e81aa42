"""Runs in the guest: starts a grader as `arena doctor` does, plays agents, and prints what it saw."""

import asyncio
import json
import sys
from pathlib import Path

import grpc
import psutil

from arena_client.limits import Limits
from arena_client.play.trial import run_trial
from arena_client.screen import bundle
from arena_common.settings import Settings
from arena_ops.doctor.misbehaviour import BOARD, KEY, play_set
from arena_ops.doctor.rig import open_rig

HOARDER = b"""
class Agent:
    def act(self, obs, action_mask):
        self.hoard = [b"x" * 2**20 for _ in range(%d)]
        return int(action_mask.argmax())
"""


def group_of(pid):
    return Path(f"/proc/{pid}/cgroup").read_text().strip().removeprefix("0::")


async def exhaust_the_machine(rig):
    """The agent asks for more than the guest has, and less than its limit."""
    mib = psutil.virtual_memory().total // 2**20
    limits = Limits(budget=4, memory_mib=2 * mib, act_soft_seconds=200, call_hard_seconds=200)
    code = bundle.AgentCode(bundle.pack({"agent.py": HOARDER % mib}), "agent.py")
    try:
        async with rig.grader.cores(1) as core, rig.grader.seat(code, BOARD, limits, core) as seat:
            trial = await run_trial(seat, limits.budget, KEY, heat=0)
    except grpc.aio.AioRpcError as error:
        return {"arena_error": error.details()}
    return {"fault": trial.fault and trial.fault.kind}


async def main(steps):
    async with open_rig(Settings(sandbox="bubblewrap")) as rig:
        runtime = await rig.grader.runtime()
        children = psutil.Process().children()
        seen = {
            "enforced": runtime.limits_enforced,
            "problem": runtime.limits_problem,
            "groups": {
                "parent": group_of(psutil.Process().ppid()),
                "command": group_of("self"),
                **{child.cmdline()[-1]: group_of(child.pid) for child in children},
            },
        }
        print(seen, flush=True)
        if "exhaust" in steps:
            seen["exhausted"] = await exhaust_the_machine(rig)
            seen["log"] = (rig.folder / "sandboxd.log").read_text()
        if "misbehave" in steps:
            seen["problems"] = {}
            async for outcome in play_set(rig):
                print(outcome, flush=True)
                seen["problems"][outcome.agent] = outcome.problems
    print(json.dumps(seen))


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1:]))
