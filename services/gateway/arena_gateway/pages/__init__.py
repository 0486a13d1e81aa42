"""The pages, rendered on the server from what the REST handlers return."""

from arena_gateway.pages.routing import PAGES
from arena_gateway.web.discovery import import_modules

__all__ = ["PAGES"]

import_modules(__name__)
