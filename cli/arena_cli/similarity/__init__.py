"""The similarity report, and the commands for the matches among the final's entries."""
