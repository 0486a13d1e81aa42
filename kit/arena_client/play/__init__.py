"""Play as the kit and the server share it: the agent's host, the wire, the referee and the trial."""
