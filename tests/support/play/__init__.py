"""Agents, hosts and referees for the tests of play."""
