"""The scheduler: rounds, quotas, results and standings. Its workers play the heats and smoke tests."""

from pathlib import Path

MIGRATIONS = Path(__file__).parent / "migrations"
