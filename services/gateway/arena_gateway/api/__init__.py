"""The REST routes. The services decide who may see what; these only pass the question on."""

from arena_gateway.api.routing import ROUTES
from arena_gateway.web.discovery import import_modules

__all__ = ["ROUTES"]

import_modules(__name__)
