"""The workers as the scheduler sees them, and the work that waits for them."""
