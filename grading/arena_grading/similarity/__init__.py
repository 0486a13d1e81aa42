"""Which uploads share code. Code is only ever tokenised here, never imported or run."""

from pathlib import Path

REFERENCES_FILE = Path(__file__).with_name("references.json")
