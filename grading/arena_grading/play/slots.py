"""How many heats a worker plays at once, and how much memory each of them gets."""

MIN_SLOTS = 2  # for jobs in a worker; pgqueuer's own minimum


def heats_at_once(cores: int) -> int:
    return max(MIN_SLOTS, cores)


def heat_memory_mib(league_memory_mib: float, cores: int) -> float:
    """What one heat's trained agents may hold while they wait for their games."""
    return league_memory_mib / heats_at_once(cores)
