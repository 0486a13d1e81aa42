"""From an upload to a verdict: its archive, names, syntax, entry point and source. Start at upload.py."""
