"""The kinds of sandbox: Docker, bubblewrap and a plain process. choice.py picks one."""
