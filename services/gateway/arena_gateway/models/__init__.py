"""What the gateway shows, in REST and on pages. A field that is not named here never leaves it."""
