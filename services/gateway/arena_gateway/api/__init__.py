"""The REST routes. The services decide who may see what; these only pass the question on."""

from arena_gateway.api import competition, rounds, submissions
from arena_gateway.api.routing import ROUTES

__all__ = ["ROUTES", "competition", "rounds", "submissions"]
