"""An arena in containers."""
