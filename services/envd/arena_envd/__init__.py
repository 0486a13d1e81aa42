"""envd: holds K and referees. It never sees agent code or the database."""
