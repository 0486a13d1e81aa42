"""Pages for staff."""

from arena_gateway.web.discovery import import_modules

import_modules(__name__)
