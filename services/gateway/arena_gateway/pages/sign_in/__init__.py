"""The pages that lead into an account."""

from arena_gateway.web.discovery import import_modules

import_modules(__name__)
