"""The pages, rendered on the server from what the REST handlers return."""

from arena_gateway.discovery import import_modules
from arena_gateway.pages.routing import PAGES

__all__ = ["PAGES"]

import_modules(__name__)
