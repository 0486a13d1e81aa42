"""Which of the machine's CPUs agents get."""

import fcntl
import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from arena_common.errors import ArenaError
from arena_common.settings import Settings

CPU_FOLDER = Path("/sys/devices/system/cpu")
SMALL_MACHINE_CORES = 4  # up to this size, agents get every core


def usable_cores(configured: list[int] | None) -> list[int]:
    can_pin = hasattr(os, "sched_getaffinity")
    available = sorted(os.sched_getaffinity(0) if can_pin else range(os.cpu_count() or 1))
    for core in configured or ():
        if core not in available:
            raise ArenaError(
                f"The setting cores names core {core}, which sandboxd can't use; choose from {available}."
            )
    return configured or _default_cores(available)


@contextmanager
def own_cores(settings: Settings) -> Iterator[list[int]]:
    """With `claim_cpus`, locks the cores against any other sandboxd that shares `claims_dir`."""
    if settings.claim_cpus is None:
        yield usable_cores(settings.cores)
        return
    if settings.cores:
        raise ArenaError("The settings cores and claim_cpus both choose the agents' cores; remove one.")
    with ExitStack() as locks:
        yield _one_thread_of_each_core(_claim(settings.claim_cpus, settings.claims_dir, locks))


def _claim(count: int, folder: Path, locks: ExitStack) -> list[int]:
    """Whole physical cores with up to `count` CPUs in all. The first core is the last to be taken."""
    threads: dict[str, list[int]] = {}
    for cpu in sorted(os.sched_getaffinity(0)):
        threads.setdefault(_siblings(cpu), []).append(cpu)
    cpus: list[int] = []
    try:
        with open(folder / "turn", "a") as turn:
            fcntl.flock(turn, fcntl.LOCK_EX)  # or two that start together could each get too few
            for siblings, core in reversed(threads.items()):
                if cpus and len(cpus) + len(core) > count:
                    return sorted(cpus)
                if _lock(folder / f"core-{siblings}", locks):
                    cpus += core
            if len(cpus) >= count:
                return sorted(cpus)
            locks.close()
    except OSError as error:
        raise ArenaError(
            f"sandboxd can't claim cores in {folder}: {error.strerror}. Set claims_dir to a writable folder."
        ) from error
    raise ArenaError(
        f"sandboxd is to claim {count} of this machine's CPUs, and other workers leave it {len(cpus)}; "
        "run fewer workers here, or lower claim_cpus (in the Helm chart, worker.cpus)."
    )


def _lock(path: Path, locks: ExitStack) -> bool:
    """The kernel releases the lock however the process ends."""
    try:
        fcntl.flock(locks.enter_context(path.open("a")), fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _default_cores(available: list[int]) -> list[int]:
    """One thread per physical core, since siblings slow each other and no clock can correct for that."""
    cores = _one_thread_of_each_core(available)
    # The services get the first core, which usually handles the most interrupts too.
    return cores[1:] if len(cores) > SMALL_MACHINE_CORES else cores


def _one_thread_of_each_core(cpus: Iterable[int]) -> list[int]:
    first_threads: dict[str, int] = {}
    for cpu in cpus:
        first_threads.setdefault(_siblings(cpu), cpu)
    return list(first_threads.values())


def _siblings(cpu: int) -> str:
    """The same text for all threads of a core. Where the system doesn't say, each CPU is a core."""
    try:
        listed = (CPU_FOLDER / f"cpu{cpu}" / "topology" / "thread_siblings_list").read_text().strip()
    except OSError:
        listed = ""
    return listed or str(cpu)
