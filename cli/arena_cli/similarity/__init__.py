"""The similarity report. Code is only ever tokenised here, never imported or run."""
