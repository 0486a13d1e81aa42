"""The pages, rendered on the server from what the REST handlers return."""

from arena_gateway.pages import accounts, leaderboard, public
from arena_gateway.pages.routing import PAGES

__all__ = ["PAGES", "accounts", "leaderboard", "public"]
