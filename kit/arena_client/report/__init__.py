"""What the kit shows: tables, verdicts, charts, replays and the HTML report."""
