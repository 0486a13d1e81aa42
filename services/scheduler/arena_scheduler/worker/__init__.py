"""The worker: takes heats and smoke tests from the queue, and plays them through envd and sandboxd."""
