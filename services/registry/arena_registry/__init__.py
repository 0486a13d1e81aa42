"""The registry: accounts, submissions and the screen. It never imports agent code."""

from pathlib import Path

MIGRATIONS = Path(__file__).parent / "migrations"
