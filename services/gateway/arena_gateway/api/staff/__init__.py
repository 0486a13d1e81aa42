"""The REST routes for staff, under /staff. Each is one of the gRPC methods that `arena admin` calls."""

from arena_gateway.web.discovery import import_modules

import_modules(__name__)
