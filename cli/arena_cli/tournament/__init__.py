"""`arena tournament`: a league round from a folder of teams, with no server or database."""
