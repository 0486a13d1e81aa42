"""Two tasks for language models. Only `inspect_tasks` needs Inspect."""
