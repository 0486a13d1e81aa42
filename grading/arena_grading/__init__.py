"""The grading library. It has no database and no web, so the services and offline commands share it."""
