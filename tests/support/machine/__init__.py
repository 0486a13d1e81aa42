"""What the tests need of the machine, and do to it."""
