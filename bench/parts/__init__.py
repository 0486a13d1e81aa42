"""What `python -m bench` measures. Each module has a `measure` that gives its figures."""
