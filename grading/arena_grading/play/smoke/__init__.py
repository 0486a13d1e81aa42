"""The smoke test of an upload: playing it, the core that it borrows, and what the student is shown."""
