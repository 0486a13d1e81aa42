"""Those who can say who a visitor is: GitHub, an OpenID provider, and the LMS of the course."""
